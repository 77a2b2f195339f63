//! Values that could be taken from a sibling, and near misses: the halves of a word, and the indices of byte addresses.

use spirv::{GlslStd450Op as Glsl, Op};

use super::types::{UINT, VEC2};
use super::{Generator, Value};

impl Generator {
    pub(super) fn compute_siblings(&mut self) {
        let number = self.expression(UINT);
        if self.rng.bool() {
            self.unpack_halves(number);
        } else {
            self.index_words(number);
        }
    }

    fn unpack_halves(&mut self, number: u32) {
        // Each half is then zero or a normal number, at either shift.
        let bits = self.with_constant(Op::BitwiseAnd, UINT, number, 0x13ff_13ff);
        let word = self.with_constant(Op::BitwiseOr, UINT, bits, 0x0800_0800);
        self.for_each_sibling([0, 16, 16, 15], |generator, count| {
            let shifted = generator.with_constant(Op::ShiftRightLogical, UINT, word, count);
            let pair = generator.extended(Glsl::UnpackHalf2x16, VEC2, &[shifted]);
            generator.extended(Glsl::PackHalf2x16, UINT, &[pair])
        });
    }

    fn index_words(&mut self, number: u32) {
        let (op, scale) = self.pick(&[(Op::IMul, 32), (Op::IMul, 24), (Op::IMul, 6), (Op::ShiftLeftLogical, 4)]);
        let (base, count) = (self.with_constant(op, UINT, number, scale), self.rng.i64(1..6));
        self.for_each_sibling([0, 7, 12, 40], |generator, offset| {
            let address = generator.with_constant(Op::IAdd, UINT, base, offset);
            generator.with_constant(Op::ShiftRightLogical, UINT, address, count)
        });
    }

    /// Observes the result for each constant. Some are behind a branch, and so of no use to the later ones.
    fn for_each_sibling(&mut self, constants: [i64; 4], compute: impl Fn(&mut Self, i64) -> u32) {
        for constant in constants {
            let observe = |generator: &mut Self| {
                let id = compute(generator, constant);
                generator.observe(Value { id, ty: UINT });
            };
            if self.one_in(4) {
                let condition = self.condition();
                self.when(condition, observe);
            } else {
                observe(self);
            }
        }
    }
}
