//! Products of vectors and matrices, and the geometric functions.

use super::{Execution, Floats, Lane, Reg, Registers};
use crate::fold::eval::{from_f64, to_f64};
use crate::ir::{Kind, Op};

/// Runs the instruction, if it is one of these.
pub(super) fn evaluate(floats: Floats, step: &Execution, registers: &mut Registers) -> Option<()> {
    let [a, b, c] = step.first_args();
    if a.format.kind != Kind::Float {
        return None;
    }
    let (len, rows) = (a.len as usize, usize::from(a.rows).max(1));
    let mut each = |component: &dyn Fn(&Lane, usize) -> Option<f64>| {
        step.fill(registers, |lane, index| {
            floats.round(step.result.format, component(lane, index)?)
        });
    };
    // Each product and each sum is rounded, as when the same is spelled out in scalars.
    let sum_of_products = |count: usize, factors: &dyn Fn(usize) -> [Option<f64>; 2]| {
        let round = |number| to_f64(a.format, from_f64(a.format, number));
        let sum = (0..count).try_fold(-0.0, |sum, at| Some(round(sum + round(floats.product(factors(at))?))))?;
        floats.admit(sum)
    };
    let dot = |lane: &Lane, x: Reg, y: Reg| sum_of_products(len, &|at| [lane.float(x, at), lane.float(y, at)]);
    match step.op {
        Op::VectorTimesScalar | Op::MatrixTimesScalar => {
            each(&|lane, i| floats.product([lane.float(a, i), lane.float(b, 0)]))
        }
        Op::OuterProduct => each(&|lane, i| Some(lane.float(a, i % rows)? * lane.float(b, i / rows)?)),
        Op::Dot | Op::VectorTimesMatrix => {
            each(&|lane, i| sum_of_products(len, &|at| [lane.float(a, at), lane.float(b, i * len + at)]));
        }
        Op::MatrixTimesVector | Op::MatrixTimesMatrix => each(&|lane, i| {
            let (row, column, inner) = (i % rows, i / rows, len / rows);
            sum_of_products(inner, &|at| {
                [lane.float(a, at * rows + row), lane.float(b, column * inner + at)]
            })
        }),
        Op::Length => each(&|lane, _| Some(dot(lane, a, a)?.sqrt())),
        Op::Distance => each(&|lane, _| {
            let difference = |at| Some(lane.float(a, at)? - lane.float(b, at)?);
            Some(sum_of_products(len, &|at| [difference(at); 2])?.sqrt())
        }),
        Op::Normalize => each(&|lane, i| Some(lane.float(a, i)? / dot(lane, a, a)?.sqrt())),
        Op::Cross => each(&|lane, i| {
            let term = |x: usize, y: usize| Some(lane.float(a, (i + x) % 3)? * lane.float(b, (i + y) % 3)?);
            Some(term(1, 2)? - term(2, 1)?)
        }),
        Op::FaceForward => each(&|lane, i| Some(lane.float(a, i)? * if dot(lane, c, b)? < 0.0 { 1.0 } else { -1.0 })),
        Op::Reflect => each(&|lane, i| Some(lane.float(a, i)? - 2.0 * dot(lane, b, a)? * lane.float(b, i)?)),
        Op::Refract => each(&|lane, i| {
            let (cosine, eta) = (dot(lane, b, a)?, lane.float(c, 0)?);
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            Some(if k < 0.0 {
                0.0
            } else {
                eta * lane.float(a, i)? - (eta * cosine + k.sqrt()) * lane.float(b, i)?
            })
        }),
        Op::Determinant => each(&|lane, _| minor(lane, a, 0, 0)),
        Op::MatrixInverse => each(&|lane, i| {
            let (row, column) = (i % rows, i / rows % rows);
            let sign = if (row + column) % 2 == 0 { 1.0 } else { -1.0 };
            Some(sign * minor(lane, a, 1 << column, 1 << row)? / minor(lane, a, 0, 0).filter(|&whole| whole != 0.0)?)
        }),
        Op::Ldexp => each(&|lane, i| Some(lane.float(a, i)? * (lane.signed(b, i)? as f64).exp2())),
        _ => return None,
    }
    Some(())
}

/// The determinant of a square matrix without some rows and columns, which are given as sets of bits.
fn minor(lane: &Lane, matrix: Reg, skipped_rows: u8, skipped_columns: u8) -> Option<f64> {
    let size = usize::from(matrix.rows);
    let left = |skipped: u8| (0..size).filter(move |at| skipped >> at & 1 == 0);
    let Some(column) = left(skipped_columns).next() else {
        return Some(1.0);
    };
    left(skipped_rows)
        .zip([1.0, -1.0, 1.0, -1.0])
        .try_fold(0.0, |sum, (row, sign)| {
            let rest = minor(lane, matrix, skipped_rows | 1 << row, skipped_columns | 1 << column)?;
            Some(sum + sign * lane.float(matrix, column * size + row)? * rest)
        })
}
