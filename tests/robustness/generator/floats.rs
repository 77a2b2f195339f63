//! Float arithmetic whose results are small whole numbers, and so the same on every driver.

use spirv::{Decoration, GlslStd450Op as Glsl, Op};

use super::constants::MAX_ENCODED_FLOAT;
use super::types::{F32, I32, Kind, SQUARE_MATRICES, Ty};
use super::{Feature, Generator};

/// Floats are clamped to this after arithmetic. With 32 bits, a sum of products of three of them is exact. With 16 bits
/// or relaxed precision one product may be rounded, but only if it is then clamped.
const MAX_FLOAT: i64 = 64;

impl Generator {
    /// A whole number from 0 to `most`, which is one below a power of two.
    pub(super) fn small_float(&mut self, ty: Ty, most: i64) -> u32 {
        let small = self.masked(ty.with_kind(I32), most);
        self.compute(Op::ConvertSToF, ty, &[small])
    }

    /// These formats have no arithmetic.
    pub(super) fn encoded_float(&mut self, ty: Ty) -> u32 {
        let wide = self.small_float(ty.with_kind(F32), MAX_ENCODED_FLOAT);
        self.compute(Op::FConvert, ty, &[wide])
    }

    pub(super) fn float(&mut self, ty: Ty, depth: u32) -> u32 {
        let (kind, lanes, other) = (ty.kind(), ty.lanes(), self.any_kind());
        let unclamped = match self.rng.u32(..8) {
            0..=3 if other != kind && matches!(other, Kind::Float(_) | Kind::Encoded(_)) => {
                return self.apply(Op::FConvert, ty, &[ty.with_kind(other)], depth);
            }
            0..=4 if kind == F32 && (2..=4).contains(&lanes) && self.has(Feature::Matrices) => {
                self.matrix_chain(ty, depth)
            }
            0 | 1 => return self.small_float(ty, 15),
            2 => return self.apply(Op::FNegate, ty, &[ty], depth),
            4 => {
                let (function, count) =
                    self.pick(&[(Glsl::FMin, 2), (Glsl::FMax, 2), (Glsl::FAbs, 1), (Glsl::Floor, 1)]);
                let operands = self.trees(&[ty, ty][..count], depth);
                return self.extended(function, ty, &operands);
            }
            3 if lanes == 1 && kind.width() >= 32 => {
                let operands = self.trees(&[Ty::Numeric(kind, 3); 2], depth);
                self.emit(Op::Dot, ty, &operands)
            }
            choice => {
                let (op, inputs) = match choice {
                    3 if lanes > 1 => (Op::VectorTimesScalar, [ty, Ty::Numeric(kind, 1)]),
                    _ => (self.pick(&[Op::FAdd, Op::FSub, Op::FMul]), [ty, ty]),
                };
                let operands = self.trees(&inputs, depth);
                let id = self.emit(op, ty, &operands);
                if kind == F32 && self.has(Feature::Mediump) && self.rng.bool() {
                    self.out.decorate(id, Decoration::RelaxedPrecision, &[]);
                }
                id
            }
        };
        let operands = [unclamped, self.splat(ty, -MAX_FLOAT), self.splat(ty, MAX_FLOAT)];
        self.extended(Glsl::FClamp, ty, &operands)
    }

    /// A product of a vector and a matrix, which may itself be a product.
    fn matrix_chain(&mut self, ty: Ty, depth: u32) -> u32 {
        let square = SQUARE_MATRICES[ty.lanes() as usize - 2];
        let (vector, first) = (self.tree(ty, depth), self.operand(square));
        let matrix = match self.rng.u32(..5) {
            0 => first,
            1 => self.compute(Op::Transpose, square, &[first]),
            2 => self.emit(Op::OuterProduct, square, &[vector, vector]),
            _ => {
                let second = self.operand(square);
                self.emit(Op::MatrixTimesMatrix, square, &[first, second])
            }
        };
        if self.rng.bool() {
            self.emit(Op::MatrixTimesVector, ty, &[matrix, vector])
        } else {
            self.emit(Op::VectorTimesMatrix, ty, &[vector, matrix])
        }
    }
}
