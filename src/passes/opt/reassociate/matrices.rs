//! Regroups a chain of matrices that is applied to a vector.
//!
//! `A * (B * v)` takes 32 multiplications and `(A * B) * v` takes 80, but only 16 where `A * B` is made once for a draw.

use smallvec::SmallVec;

use super::{Facts, ProductBuilder, is_free_to_regroup};
use crate::analysis::cost::UniformArithmetic;
use crate::analysis::rates::Rate;
use crate::ir::{Module, Op, Type, Value};
use crate::util::{IdMap, IdSet};

/// The most matrices that one vector is taken through.
const MAX_FACTORS: usize = 8;

/// Matrices, in the order that a vector meets them.
type MatrixChain = SmallVec<[Value; MAX_FACTORS]>;

/// The products of matrices that are only applied to so few vectors that it is cheaper not to make them.
pub(super) fn find_dissolved(module: &Module, facts: &Facts) -> IdSet<Value> {
    let mut dissolved = IdSet::default();
    // For each product, how many of its uses could do without it, and how many vectors they have.
    let mut demand: IdMap<Value, (u32, u32)> = IdMap::default();
    let loop_of = |value| facts.homes.of(value).and_then(|home| facts.cfg.innermost_loop(home));
    for inst in facts
        .cfg
        .blocks()
        .iter()
        .flat_map(|&block| &module[block].body)
        .rev()
        .copied()
    {
        let vectors = match module.op(inst) {
            _ if !is_free_to_regroup(module, inst) => continue,
            Op::MatrixTimesVector | Op::VectorTimesMatrix => 1,
            Op::MatrixTimesMatrix => {
                let (uses, vectors) = demand.get(inst);
                // The product costs as much as one vector for each of its columns.
                let columns = module.member_count(module.ty(inst)).unwrap_or(0);
                if !facts.is_paid_for(inst) || uses != facts.users[inst].count || vectors >= columns {
                    continue;
                }
                dissolved.insert(inst);
                vectors
            }
            _ => continue,
        };
        for operand in module.operands(inst) {
            let is_alike = module[operand].decorations == module[inst].decorations && loop_of(operand) == loop_of(inst);
            if module.op(operand) == Op::MatrixTimesMatrix && is_alike {
                let (uses, earlier) = demand.get(operand);
                demand.set(operand, (uses + 1, earlier + vectors));
            }
        }
    }
    dissolved
}

/// A cheaper way to apply a matrix to a vector, from the left or from the right.
pub(super) fn regroup(builder: &mut ProductBuilder, dissolved: &IdSet<Value>, inst: Value) -> Option<Value> {
    let (module, facts) = (&*builder.cursor.module, &*builder.facts);
    // A vector of encoded floats would pass for a matrix below.
    module.numeric_of(inst)?;
    let op = module.op(inst);
    // Swaps the operands of a product from the left, so that the vector, or what it meets first, comes first.
    let orient = |[first, second]: [Value; 2]| match op {
        Op::MatrixTimesVector => [second, first],
        _ => [first, second],
    };
    let joins = facts.model.uniform_arithmetic == Some(UniformArithmetic::OncePerDraw);
    let is_uniform = |matrix| facts.rates.of(matrix) <= Rate::Draw;
    let continues =
        |user, step| joins && module.op(user) == op && module.op(step) == op && facts.can_absorb(module, user, step);
    if facts.users[inst].last.is_some_and(|user| continues(user, inst)) {
        return None;
    }

    let [mut vector, matrix] = orient(module.args(inst));
    let mut pending = MatrixChain::from_slice(&[matrix]);
    while continues(inst, vector) && pending.len() < MAX_FACTORS {
        let [inner, matrix] = orient(module.args(vector));
        pending.push(matrix);
        vector = inner;
    }
    let (steps, mut factors) = (pending.len(), MatrixChain::new());
    while let Some(matrix) = pending.pop() {
        if dissolved.contains(matrix) && factors.len() + pending.len() + 2 <= MAX_FACTORS {
            pending.extend(orient(module.args(matrix)).into_iter().rev());
        } else {
            factors.push(matrix);
        }
    }
    let groups: SmallVec<[&[Value]; MAX_FACTORS]> = factors
        .chunk_by(|&a, &b| joins && is_uniform(a) && is_uniform(b))
        .collect();
    if factors.len() == steps && groups.len() == steps {
        return None;
    }

    for group in groups {
        let mut matrix = group[0];
        for &next in &group[1..] {
            let operands = orient([matrix, next]);
            let ty = product_type(builder.cursor.module, operands)?;
            matrix = builder.build(Op::MatrixTimesMatrix, ty, &operands);
        }
        let operands = orient([vector, matrix]);
        let ty = product_type(builder.cursor.module, operands)?;
        vector = builder.build(op, ty, &operands);
    }
    // The types in a product of the input have not been checked.
    (builder.cursor.module.ty(vector) == builder.cursor.module.ty(inst)).then_some(vector)
}

/// The type of the product of two matrices, or of a matrix and a vector.
fn product_type(module: &mut Module, [left, right]: [Value; 2]) -> Option<Type> {
    let (member, columns) = (
        module.member_type(module.ty(left), 0)?,
        module.member_count(module.ty(right))?,
    );
    Some(match (module.numeric_of(left), module.numeric_of(right)) {
        (Some(_), _) => module.vector_type(member, columns),
        (None, Some(_)) => member,
        (None, None) => {
            let operands = [module.declaration(member), module.literal(columns)];
            module.intern_type(Op::TypeMatrix, &operands)
        }
    })
}
