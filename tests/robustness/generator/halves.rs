//! Vectors of 16-bit floats whose components are computed one by one, and nearly alike.

use spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::types::{Kind, Ty};
use super::{Feature, Generator, Value};

const F16: Kind = Kind::Float(16);
const HALF: Ty = Ty::Numeric(F16, 1);
const HALF2: Ty = Ty::Numeric(F16, 2);

/// Two levels of arithmetic on numbers up to this stay exact, and within the range of the other floats.
const MAX_LEAF: i64 = 1;
const MAX_DEPTH: u32 = 2;

impl Generator {
    /// Gathers the components in a construct, or stores them in turn to an element of an array.
    pub(super) fn compute_halves(&mut self) {
        if !self.has(Feature::Bits16) {
            return;
        }
        if self.rng.bool() {
            let ty = Ty::Numeric(F16, self.rng.u32(2..=4));
            let parts = [self.twins(MAX_DEPTH), self.twins(1)].concat();
            return self.observe_result(Op::CompositeConstruct, ty, &parts[..ty.lanes() as usize]);
        }
        let array = self.assigned_local(Ty::Array(&HALF2, 2));
        let element = self.descend_with_odds(array, HALF2, 1);
        for (lane, value) in (0..).zip(self.twins(MAX_DEPTH)) {
            // This may or may not see the other component.
            let base = self.pick(&[element, element, array]);
            let other = self.descend(base, HALF);
            let id = self.emit(Op::Load, HALF, &[other.id]);
            self.observe(Value { id, ty: HALF });
            let pointer = self.member(element, lane);
            self.body.code.write(Op::Store, &[pointer.id, value]);
        }
        self.observe_result(Op::Load, HALF2, &[element.id]);
    }

    fn twins(&mut self, depth: u32) -> [u32; 2] {
        let Some(depth) = depth.checked_sub(1) else {
            return self.twin_leaves();
        };
        let operands = [(); 3].map(|()| self.twins(depth));
        let mut choice = self.rng.u32(..7);
        [0, 1].map(|half| {
            choice += u32::from(self.one_in(8));
            let id = self.half_operation(choice, operands.map(|pair| pair[half]));
            if self.one_in(12) {
                self.observe(Value { id, ty: HALF });
            }
            id
        })
    }

    fn half_operation(&mut self, choice: u32, operands: [u32; 3]) -> u32 {
        let (function, count) = match choice {
            0 => return self.emit(Op::FNegate, HALF, &operands[..1]),
            1..=3 => {
                let id = self.emit(
                    [Op::FAdd, Op::FSub, Op::FMul][choice as usize - 1],
                    HALF,
                    &operands[..2],
                );
                if self.one_in(8) {
                    self.out.decorate(id, Decoration::NoContraction, &[]);
                }
                return id;
            }
            4 => (Glsl::FMin, 2),
            5 => (Glsl::NMax, 2),
            _ => (Glsl::Fma, 3),
        };
        let head = [self.interface.glsl, function as u32];
        self.emit(Op::ExtInst, HALF, &[&head, &operands[..count]].concat())
    }

    fn twin_leaves(&mut self) -> [u32; 2] {
        match self.rng.u32(..4) {
            0 => [self.small_float(HALF, MAX_LEAF); 2],
            1 => [(); 2].map(|()| self.small_float(HALF, MAX_LEAF)),
            _ => {
                let vector = self.small_float(HALF2, MAX_LEAF);
                [(); 2].map(|()| {
                    let lane = self.rng.u32(..2);
                    self.emit(Op::CompositeExtract, HALF, &[vector, lane])
                })
            }
        }
    }
}
