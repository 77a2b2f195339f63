//! Constants, interned by their bits.
//!
//! Every known scalar, booleans and nulls included, is an `Op::Constant`, and every known short vector is an
//! `Op::ConstantComposite`, so each value has one form. Likewise a boolean specialization constant is an
//! `Op::SpecConstant`.

use super::{Inst, Module, Op, Operands, Shape, Type, Value};

/// The bits of each component of a scalar or short vector, zero-extended. Absent components are zero.
pub type Lanes = [u64; 4];

impl Module {
    /// Makes a scalar that is not interned: a specialization constant with its default.
    pub fn add_number(&mut self, inst: Inst, bits: u64) -> Value {
        self.numbers.push(bits);
        self.push(inst.with_payload(self.numbers.len() as u32 - 1))
    }

    /// The bits of an `Op::Constant`, or the default of an `Op::SpecConstant`.
    #[inline]
    pub fn scalar_bits(&self, constant: Value) -> u64 {
        debug_assert!(matches!(self.op(constant), Op::Constant | Op::SpecConstant));
        self.numbers[self[constant].start as usize]
    }

    /// The scalar constant with these bits, which must fit its type.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.decorated_constant(Inst::new(Op::Constant, ty), bits)
    }

    /// The scalar constant with the type and decorations of `head`.
    pub fn decorated_constant(&mut self, head: Inst, bits: u64) -> Value {
        self.intern_number(
            Inst {
                op: Op::Constant,
                ..head
            },
            bits,
        )
    }

    /// A 32-bit unsigned constant.
    pub fn constant_u32(&mut self, number: u32) -> Value {
        let ty = self.int_type(32, false);
        self.constant(ty, number.into())
    }

    /// A boolean constant.
    pub fn constant_bool(&mut self, truth: bool) -> Value {
        let ty = self.bool_type();
        self.constant(ty, truth.into())
    }

    /// The composite of these constants.
    pub fn constant_composite(&mut self, ty: Type, members: &[Value]) -> Value {
        self.intern(Inst::new(Op::ConstantComposite, ty), members)
    }

    /// The scalar or short vector constant with these components.
    pub fn constant_from_lanes(&mut self, ty: Type, lanes: Lanes) -> Value {
        let Shape::Vector { element, count } = self.shape(ty) else {
            return self.constant(ty, lanes[0]);
        };
        let members: Operands = lanes[..count as usize]
            .iter()
            .map(|&bits| self.constant(element, bits))
            .collect();
        self.constant_composite(ty, &members)
    }

    /// The constant of any type whose bits are all zero.
    pub fn null(&mut self, ty: Type) -> Value {
        match self.numeric(ty) {
            Some(_) => self.constant_from_lanes(ty, [0; 4]),
            None => self.intern(Inst::new(Op::ConstantNull, ty), &[]),
        }
    }

    /// Turns the constant indices of an access chain into the literals that an extract or insert takes.
    pub fn spell_as_literals(&mut self, indices: &mut [Value]) {
        for index in indices {
            *index = self.literal(self.scalar_bits(*index) as u32);
        }
    }

    /// The undefined value of a type. Unless the input has it too, the emitter may write it as zero.
    pub fn undef(&mut self, ty: Type) -> Value {
        let known = self.value_count();
        let undef = self.intern(Inst::new(Op::Undef, ty), &[]);
        if self.value_count() > known {
            self.introduced_undefs.push(undef);
        }
        undef
    }

    /// The undefined values that the input does not have.
    pub fn take_introduced_undefs(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.introduced_undefs)
    }

    /// The bits of a value that is a known scalar: an integer zero-extended, a boolean as 0 or 1.
    #[inline]
    pub fn constant_int(&self, value: Value) -> Option<u64> {
        (self.op(value) == Op::Constant).then(|| self.scalar_bits(value))
    }

    /// The components of a value that is a known scalar or short vector.
    #[inline]
    pub fn constant_lanes(&self, value: Value) -> Option<Lanes> {
        let mut lanes = [0; 4];
        match self.op(value) {
            Op::Constant => lanes[0] = self.scalar_bits(value),
            Op::ConstantComposite if self.numeric_of(value).is_some() => {
                for (lane, member) in lanes.iter_mut().zip(self.operands(value)) {
                    *lane = self.constant_int(member)?;
                }
            }
            _ => return None,
        }
        Some(lanes)
    }

    /// The bits of a known scalar, or of a known vector whose components are all the same.
    #[inline]
    pub fn constant_splat(&self, value: Value) -> Option<u64> {
        if self.op(value) != Op::ConstantComposite {
            return self.constant_int(value);
        }
        let lanes = self.constant_lanes(value)?;
        lanes[..self.operand_count(value)]
            .iter()
            .all(|&lane| lane == lanes[0])
            .then_some(lanes[0])
    }
}
