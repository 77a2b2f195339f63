//! Constants, and those that the host may specialize.

use spirv::{Capability, Decoration, FPEncoding, Op};

use super::types::{BOOL, Kind, Ty, UINT, UVEC2, UVEC4, VEC3};
use super::{Feature, Generator, Value};

/// Every float format holds the whole numbers up to this.
pub const MAX_ENCODED_FLOAT: i64 = 7;

/// The bits of a whole number that a float format holds exactly.
fn float_bits(number: i64, width: u32, fraction_bits: u32) -> u64 {
    let magnitude = number.unsigned_abs();
    let Some(exponent) = magnitude.checked_ilog2() else {
        return 0;
    };
    let bias = (1 << (width - fraction_bits - 2)) - 1;
    let fraction = (magnitude - (1 << exponent)) << fraction_bits >> exponent;
    u64::from(number < 0) << (width - 1) | u64::from(exponent + bias) << fraction_bits | fraction
}

/// The words of a number, wrapped to fit an integer type.
pub fn literal(kind: Kind, number: i64) -> Vec<u32> {
    let (width, small) = (kind.width(), number % (MAX_ENCODED_FLOAT + 1));
    let spare = 64 - width;
    let bits = match kind {
        Kind::Bool | Kind::Uint(_) => (number as u64) << spare >> spare,
        Kind::Int(_) => (number << spare >> spare) as u64,
        Kind::Float(16) => float_bits(number, width, 10),
        Kind::Float(32) => float_bits(number, width, 23),
        Kind::Float(_) => float_bits(number, width, 52),
        Kind::Encoded(FPEncoding::BFloat16KHR) => float_bits(small, width, 7),
        Kind::Encoded(FPEncoding::Float8E4M3EXT) => float_bits(small, width, 3),
        Kind::Encoded(_) => float_bits(small, width, 2),
    };
    [bits as u32, (bits >> 32) as u32][..width.div_ceil(32) as usize].to_vec()
}

impl Generator {
    pub(super) fn declare_constant(&mut self, op: Op, ty: Ty, operands: &[u32]) -> u32 {
        let ty = self.type_id(ty);
        self.out.intern(op, Some(ty), operands)
    }

    pub(super) fn uint(&mut self, number: u32) -> u32 {
        self.splat(UINT, number.into())
    }

    /// Whether to write a composite of this type by naming one member.
    pub(super) fn replicates(&mut self, ty: Ty) -> bool {
        let replicates = self.has(Feature::Replicated) && !matches!(ty, Ty::Struct(_)) && self.rng.bool();
        if replicates {
            self.out.require(
                Capability::ReplicatedCompositesEXT,
                Some("SPV_EXT_replicated_composites"),
            );
        }
        replicates
    }

    /// The constant with this number in each scalar.
    pub(super) fn splat(&mut self, ty: Ty, number: i64) -> u32 {
        match ty {
            BOOL if number & 1 == 1 => self.declare_constant(Op::ConstantTrue, ty, &[]),
            BOOL => self.declare_constant(Op::ConstantFalse, ty, &[]),
            Ty::Numeric(kind, 1) => self.declare_constant(Op::Constant, ty, &literal(kind, number)),
            _ => {
                let members: Vec<u32> = ty
                    .members()
                    .into_iter()
                    .map(|member| self.splat(member, number))
                    .collect();
                if self.replicates(ty) {
                    self.declare_constant(Op::ConstantCompositeReplicateEXT, ty, &members[..1])
                } else {
                    self.declare_constant(Op::ConstantComposite, ty, &members)
                }
            }
        }
    }

    pub(super) fn any_constant(&mut self, ty: Ty) -> u32 {
        if self.one_in(12) {
            return self.declare_constant(Op::ConstantNull, ty, &[]);
        }
        let number = match (ty, self.rng.u32(..8)) {
            (Ty::Numeric(Kind::Uint(_) | Kind::Int(_), _), 0) => self.rng.i64(..),
            (Ty::Numeric(kind @ (Kind::Uint(width) | Kind::Int(width)), _), 1) => {
                let (most, width) = (kind.signed_max(), i64::from(width));
                self.pick(&[!most, most, width - 1, width, 255, 1 << (width / 2)])
            }
            (_, 2 | 3) => self.rng.i64(-4..=16),
            _ => self.rng.i64(-1..=3),
        };
        if ty.members().is_empty() || self.one_in(3) {
            return self.splat(ty, number);
        }
        let members: Vec<u32> = ty
            .members()
            .into_iter()
            .map(|member| self.any_constant(member))
            .collect();
        self.declare_constant(Op::ConstantComposite, ty, &members)
    }

    pub(super) fn declare_spec_constants(&mut self) {
        let integer = Ty::Numeric(self.any_integer_kind(), 1);
        for (spec_id, ty) in (0..).zip([UINT, BOOL, integer]) {
            let (op, default) = match ty {
                BOOL => (self.pick(&[Op::SpecConstantTrue, Op::SpecConstantFalse]), Vec::new()),
                _ => (Op::SpecConstant, literal(ty.kind(), self.rng.i64(-1..=4))),
            };
            let id = self.declare_spec_constant(op, ty, &default);
            self.out.decorate(id, Decoration::SpecId, &[spec_id]);
        }
        for _ in 0..self.rng.u32(..5) {
            self.spec_operation(integer);
        }
    }

    fn declare_spec_constant(&mut self, op: Op, ty: Ty, operands: &[u32]) -> u32 {
        let type_id = self.type_id(ty);
        let id = self.out.declare(op, Some(type_id), operands);
        self.interface.spec_constants.push(Value { id, ty });
        id
    }

    fn spec_operand(&mut self, ty: Ty) -> u32 {
        let mut fitting = self.interface.spec_constants.clone();
        fitting.retain(|value| value.ty == ty);
        match self.pick_recent(&fitting) {
            Some(value) if !self.one_in(3) => value.id,
            _ => self.any_constant(ty),
        }
    }

    fn spec_operation(&mut self, integer: Ty) {
        use Op::*;
        let ty = self.pick(&[UINT, UVEC2, integer]);
        let (ops, result, inputs, literals): (&[Op], Ty, &[Ty], &[u32]) = match self.rng.u32(..9) {
            0 => (&[IEqual, ULessThan, SGreaterThan], BOOL, &[integer, integer], &[]),
            1 => (&[LogicalAnd, LogicalOr, LogicalNotEqual], BOOL, &[BOOL, BOOL], &[]),
            2 => (&[Select], integer, &[BOOL, integer, integer], &[]),
            3 => (&[CompositeExtract], UINT, &[UVEC2], &[1]),
            4 => (&[VectorShuffle], UVEC2, &[UVEC2, UVEC2], &[3, 0]),
            5 if integer.kind().width() != 32 => (&[SConvert], UINT, &[integer], &[]),
            5 | 6 => {
                let members = [self.spec_operand(UINT), self.spec_operand(UINT)];
                if self.replicates(UVEC2) {
                    self.declare_spec_constant(SpecConstantCompositeReplicateEXT, UVEC2, &members[..1]);
                } else {
                    self.declare_spec_constant(SpecConstantComposite, UVEC2, &members);
                }
                return;
            }
            _ => (&[IAdd, ISub, IMul, BitwiseAnd, BitwiseXor], ty, &[ty, ty], &[]),
        };
        let mut operands = vec![self.pick(ops) as u32];
        operands.extend(inputs.iter().map(|&input| self.spec_operand(input)));
        operands.extend(literals);
        self.declare_spec_constant(SpecConstantOp, result, &operands);
    }

    /// Reads a long table of vectors, of which some components are the same in every row. Now and then it is written first.
    pub(super) fn look_up_in_table(&mut self) {
        let row = self.pick(&[&UVEC2, &UVEC4, &VEC3]);
        let (ty, scalar) = (Ty::Array(row, 16), row.members()[0]);
        let mut parts = vec![self.any_constant(scalar); row.lanes() as usize];
        let (differing, mut rows) = (self.rng.u32(..16), Vec::new());
        for _ in ty.members() {
            for (lane, part) in parts.iter_mut().enumerate() {
                if differing >> lane & 1 == 1 {
                    *part = self.any_constant(scalar);
                }
            }
            rows.push(self.declare_constant(Op::ConstantComposite, *row, &parts));
        }
        let contents = self.declare_constant(Op::ConstantComposite, ty, &rows);
        let table = self.local(ty, Some(contents));
        if self.one_in(6) {
            let changed = self.descend(table, *row);
            self.store_anything(changed);
        }
        let part = self.pick(&[*row, *row, *row, scalar]);
        let pointer = self.descend_with_odds(table, part, 1);
        if part == scalar || self.rng.bool() {
            self.observe_result(Op::Load, part, &[pointer.id]);
        } else {
            let (loaded, lane) = (self.compute(Op::Load, part, &[pointer.id]), self.rng.u32(..row.lanes()));
            self.observe_result(Op::CompositeExtract, scalar, &[loaded, lane]);
        }
    }

    /// Writes the first and the last element of a local array whose length is specialized, and reads one of them.
    pub(super) fn use_specialized_array(&mut self) {
        let Some(&Value { id: number, .. }) = self.interface.spec_constants.first() else {
            return;
        };
        let [zero, one, three] = [0, 1, 3].map(|number| self.uint(number));
        let last = self.declare_constant(Op::SpecConstantOp, UINT, &[Op::BitwiseAnd as u32, number, three]);
        let length = self.declare_constant(Op::SpecConstantOp, UINT, &[Op::IAdd as u32, last, one]);
        let element = self.type_id(UINT);
        let array = self.out.intern(Op::TypeArray, None, &[element, length]);
        let variable = self.raw_local(array, None);
        let ends = [zero, last].map(|index| self.access_chain(variable, spirv::StorageClass::Function, UINT, &[index]));
        for end in ends {
            self.store_anything(end);
        }
        let end = self.pick(&ends);
        self.observe_result(Op::Load, UINT, &[end.id]);
    }
}
