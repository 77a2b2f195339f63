//! Expressions, which are defined for every operand.

use spirv::{GlslStd450Op as Glsl, Op};

use super::types::{BOOL, FLOAT, INT, Kind, Ty, UINT};
use super::{Generator, Value};

/// Floats are clamped to this after arithmetic, so that their sums and products are exact.
const MAX_FLOAT: i32 = 64;

impl Generator {
    pub(super) fn expression(&mut self, ty: Ty) -> u32 {
        let depth = self.rng.u32(..4);
        self.tree(ty, depth)
    }

    /// An integer with only these bits.
    pub(super) fn masked(&mut self, ty: Ty, mask: i32) -> u32 {
        let value = self.operand(ty);
        self.with_constant(Op::BitwiseAnd, ty, value, mask)
    }

    pub(super) fn with_constant(&mut self, op: Op, ty: Ty, value: u32, number: i32) -> u32 {
        let constant = self.splat(ty, number);
        self.compute(op, ty, &[value, constant])
    }

    /// A constant, a load, or all or part of an earlier value.
    pub(super) fn operand(&mut self, ty: Ty) -> u32 {
        let found = match self.rng.u32(..8 + self.features.inputs) {
            8.. => Some(self.input(ty)),
            0 | 1 => None,
            2..=4 => self.place(ty).map(|pointer| self.compute(Op::Load, ty, &[pointer.id])),
            _ => self.earlier(ty),
        };
        found.unwrap_or_else(|| self.any_constant(ty))
    }

    /// Mostly one that cannot be folded, so that the construct stays.
    pub(super) fn condition(&mut self) -> u32 {
        match self.rng.u32(..4 + self.features.inputs) {
            0 => self.operand(BOOL),
            1 | 2 => self.expression(BOOL),
            _ => self.input(BOOL),
        }
    }

    /// A value that is read from a buffer.
    fn input(&mut self, ty: Ty) -> u32 {
        if !ty.members().is_empty() {
            let mut members: Vec<u32> = ty.members().into_iter().map(|member| self.any_constant(member)).collect();
            let index = self.rng.usize(..members.len());
            members[index] = self.input(ty.members()[index]);
            return self.compute(Op::CompositeConstruct, ty, &members);
        }
        let (pointer, bit) = (self.word_in_buffer(), 1 << self.rng.u32(..3));
        let word = self.compute(Op::Load, UINT, &[pointer]);
        match ty {
            UINT => word,
            INT => self.compute(Op::Bitcast, ty, &[word]),
            _ => {
                let operands = [self.with_constant(Op::BitwiseAnd, UINT, word, bit), self.uint(0)];
                match ty {
                    BOOL => self.compute(Op::INotEqual, ty, &operands),
                    _ => self.compute(Op::ConvertUToF, ty, &operands[..1]),
                }
            }
        }
    }

    fn earlier(&mut self, ty: Ty) -> Option<u32> {
        let scope = &self.body.scope;
        let holders: Vec<Value> =
            scope.values.iter().chain(&scope.registers).copied().filter(|value| value.ty.holds(ty)).collect();
        let mut whole = self.pick_recent(&holders)?;
        if let Some((op, operands)) = self.recipes.get(&whole.id).cloned().filter(|_| self.one_in(4)) {
            whole.id = self.compute(op, whole.ty, &operands);
        }
        let indices: Vec<u32> = self.path(whole.ty, ty).into_iter().map(|(_, index)| index).collect();
        Some(if indices.is_empty() {
            whole.id
        } else {
            self.compute(Op::CompositeExtract, ty, &[vec![whole.id], indices].concat())
        })
    }

    fn tree(&mut self, ty: Ty, depth: u32) -> u32 {
        let Some(depth) = depth.checked_sub(1) else { return self.operand(ty) };
        match (ty, self.rng.u32(..12)) {
            (_, 0) => self.select(ty, depth),
            (Ty::Numeric(kind, 1), 1) => {
                let vector = Ty::Numeric(kind, self.rng.u32(2..=4));
                let operands = [self.tree(vector, depth), self.dynamic_index(vector)];
                self.compute(Op::VectorExtractDynamic, ty, &operands)
            }
            (Ty::Numeric(kind, 2..), 1..=3) => self.shuffle(ty, kind, depth),
            (Ty::Numeric(_, 2..), 4..=7) | (Ty::Matrix(..) | Ty::Array(..) | Ty::Strided(..) | Ty::Struct(_), _) => {
                self.composite(ty, depth)
            }
            (Ty::Numeric(Kind::Bool, lanes), _) => self.boolean(lanes, depth),
            (Ty::Numeric(Kind::Float, lanes), _) => self.float(lanes, depth),
            (Ty::Numeric(_, lanes), _) => self.integer(ty, lanes, depth),
        }
    }

    /// Applies an operation to new expressions. The later ones are mostly leaves, which is what rules look for.
    fn apply(&mut self, op: Op, ty: Ty, inputs: &[Ty], depth: u32) -> u32 {
        let operands = self.trees(inputs, depth);
        self.compute(op, ty, &operands)
    }

    fn trees(&mut self, types: &[Ty], depth: u32) -> Vec<u32> {
        let deepest = self.rng.usize(..types.len());
        let mut tree = |(index, &ty)| self.tree(ty, if index == deepest { depth } else { depth / 2 });
        types.iter().enumerate().map(&mut tree).collect()
    }

    fn extended(&mut self, op: Glsl, ty: Ty, operands: &[u32]) -> u32 {
        self.compute(Op::ExtInst, ty, &[&[self.interface.glsl, op as u32], operands].concat())
    }

    fn select(&mut self, ty: Ty, depth: u32) -> u32 {
        match ty {
            Ty::Numeric(_, lanes) if self.out.minor < 4 || self.rng.bool() => {
                self.apply(Op::Select, ty, &[Ty::Numeric(Kind::Bool, lanes), ty, ty], depth)
            }
            _ if self.out.minor >= 4 => self.apply(Op::Select, ty, &[BOOL, ty, ty], depth),
            _ => self.apply(Op::CopyObject, ty, &[ty], depth),
        }
    }

    fn shuffle(&mut self, ty: Ty, kind: Kind, depth: u32) -> u32 {
        let (lanes, [first, second]) = (ty.members().len() as u32, [(); 2].map(|()| self.rng.u32(2..=4)));
        if lanes > first && self.one_in(3) {
            let mut parts = [Ty::Numeric(kind, first), Ty::Numeric(kind, lanes - first)];
            self.rng.shuffle(&mut parts);
            return self.apply(Op::CompositeConstruct, ty, &parts, depth);
        }
        let mut operands = self.trees(&[Ty::Numeric(kind, first), Ty::Numeric(kind, second)], depth);
        operands.extend((0..lanes).map(|_| self.rng.u32(..first + second)));
        self.compute(Op::VectorShuffle, ty, &operands)
    }

    fn composite(&mut self, ty: Ty, depth: u32) -> u32 {
        let members = ty.members();
        let (index, member) = self.pick(&(0..).zip(members.iter().copied()).collect::<Vec<_>>());
        match self.rng.u32(..6) {
            0 => self.apply(Op::CompositeConstruct, ty, &members, depth / 2),
            1 => {
                // Taken apart and put together again, perhaps with one change.
                let whole = self.tree(ty, depth);
                let mut parts: Vec<u32> = (0..)
                    .zip(members)
                    .map(|(at, part)| self.compute(Op::CompositeExtract, part, &[whole, at]))
                    .collect();
                if self.rng.bool() {
                    parts[index as usize] = self.operand(member);
                }
                self.compute(Op::CompositeConstruct, ty, &parts)
            }
            2 if members.len() <= 4 => {
                let mut whole = self.declare_constant(Op::Undef, ty, &[]);
                for (at, part) in (0..).zip(members) {
                    let part = self.operand(part);
                    whole = self.emit(Op::CompositeInsert, ty, &[part, whole, at]);
                }
                whole
            }
            3 if matches!(ty, Ty::Numeric(..)) => {
                let operands = [self.trees(&[ty, member], depth), vec![self.dynamic_index(ty)]].concat();
                self.compute(Op::VectorInsertDynamic, ty, &operands)
            }
            _ => {
                let inner =
                    self.rng.choice((0..).zip(member.members()).collect::<Vec<_>>()).filter(|_| self.rng.bool());
                let mut operands = self.trees(&[inner.map_or(member, |(_, part)| part), ty], depth);
                operands.extend([index].into_iter().chain(inner.map(|(at, _)| at)));
                self.compute(Op::CompositeInsert, ty, &operands)
            }
        }
    }

    fn any_integer(&mut self, lanes: u32) -> Ty {
        Ty::Numeric(self.pick(&[Kind::Uint, Kind::Uint, Kind::Int]), lanes)
    }

    fn boolean(&mut self, lanes: u32, depth: u32) -> u32 {
        use Op::*;
        let [ty, float] = [Kind::Bool, Kind::Float].map(|kind| Ty::Numeric(kind, lanes));
        let (ops, inputs): (&[Op], Vec<Ty>) = match self.rng.u32(..10) {
            0 => (&[LogicalNot], vec![ty]),
            1 | 2 => (&[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual], vec![ty, ty]),
            3 if lanes == 1 => (&[Any, All], vec![Ty::Numeric(Kind::Bool, self.rng.u32(2..=4))]),
            4 => (&[FOrdLessThan, FOrdGreaterThanEqual, FOrdEqual, FUnordNotEqual], vec![float, float]),
            5 | 6 => {
                // Unlike a comparison of wide numbers, this often differs between invocations and between trips.
                let ints = self.any_integer(lanes);
                let (op, mask) = (self.pick(&[IEqual, INotEqual]), self.rng.i32(1..=3));
                let operands = [self.masked(ints, mask), self.splat(ints, mask & 1)];
                return self.compute(op, ty, &operands);
            }
            7 => (
                &[SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual],
                vec![self.any_integer(lanes), self.any_integer(lanes)],
            ),
            _ => (
                &[IEqual, INotEqual, ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual],
                vec![self.any_integer(lanes); 2],
            ),
        };
        let op = self.pick(ops);
        self.apply(op, ty, &inputs, depth)
    }

    fn float(&mut self, lanes: u32, depth: u32) -> u32 {
        let [ty, ints] = [Kind::Float, Kind::Int].map(|kind| Ty::Numeric(kind, lanes));
        let unclamped = match self.rng.u32(..6) {
            0 | 1 => {
                let small = self.masked(ints, 15);
                return self.compute(Op::ConvertSToF, ty, &[small]);
            }
            2 => return self.apply(Op::FNegate, ty, &[ty], depth),
            choice => {
                let (op, inputs) = match choice {
                    3 if lanes > 1 => (Op::VectorTimesScalar, [ty, FLOAT]),
                    3 => (Op::Dot, [Ty::Numeric(Kind::Float, 3); 2]),
                    _ => (self.pick(&[Op::FAdd, Op::FSub, Op::FMul]), [ty, ty]),
                };
                let operands = self.trees(&inputs, depth);
                self.emit(op, ty, &operands)
            }
        };
        let operands = [unclamped, self.splat(ty, -MAX_FLOAT), self.splat(ty, MAX_FLOAT)];
        self.extended(Glsl::FClamp, ty, &operands)
    }

    fn integer(&mut self, ty: Ty, lanes: u32, depth: u32) -> u32 {
        use Op::*;
        let [unsigned, signed, float] = [Kind::Uint, Kind::Int, Kind::Float].map(|kind| Ty::Numeric(kind, lanes));
        let (ops, inputs): (&[Op], Vec<Ty>) = match self.rng.u32(..12) {
            0 => (&[Bitcast], vec![if ty == signed { unsigned } else { signed }]),
            1 => (&[SNegate, Not, BitReverse, BitCount], vec![ty]),
            2 if ty == signed => (&[ConvertFToS], vec![float]),
            3 => {
                let op = self.pick(&[Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax]);
                let operands = self.trees(&[ty, ty], depth);
                return self.extended(op, ty, &operands);
            }
            4 | 5 => {
                let (op, count) =
                    (self.pick(&[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic]), self.any_integer(lanes));
                let operands = [self.tree(ty, depth), self.masked(count, 31)];
                return self.compute(op, ty, &operands);
            }
            6 => return self.division(ty, ty == unsigned, depth),
            7 => (&[IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor], vec![signed, unsigned]),
            _ => (&[IAdd, IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor], vec![ty, ty]),
        };
        let op = self.pick(ops);
        self.apply(op, ty, &inputs, depth)
    }

    fn division(&mut self, ty: Ty, is_unsigned: bool, depth: u32) -> u32 {
        let op =
            if is_unsigned { self.pick(&[Op::UDiv, Op::UMod]) } else { self.pick(&[Op::SDiv, Op::SRem, Op::SMod]) };
        let mut dividend = self.tree(ty, depth);
        // Vulkan leaves the remainder of a negative number undefined.
        if matches!(op, Op::SRem | Op::SMod) {
            dividend = self.with_constant(Op::BitwiseAnd, ty, dividend, i32::MAX);
        }
        let below_divisor = self.masked(ty, 15);
        let divisor = self.with_constant(Op::IAdd, ty, below_divisor, 1);
        self.compute(op, ty, &[dividend, divisor])
    }
}
