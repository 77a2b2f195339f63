//! Which members of its operands an instruction needs, given which members of its result are needed.

use crate::analysis::components::{ALL, Members, has_own_bit, member};
use crate::ir::{Effect, Module, Op, Shape, Signature, Value};

/// How many members of a construct an operand supplies: several only if it is a vector within a vector.
pub fn span(module: &Module, construct: Value, part: Value) -> u32 {
    let is_in_vector = matches!(module.shape(module.ty(construct)), Shape::Vector { .. });
    module
        .member_count(module.ty(part))
        .filter(|_| is_in_vector)
        .unwrap_or(1)
}

/// What a part that starts at member `first` is needed for.
pub fn part_demand(needed: Members, first: u32, span: u32) -> Members {
    match span {
        1 if needed & member(first) != 0 => ALL,
        1 => 0,
        _ => needed >> first & ((1 << span) - 1),
    }
}

/// Calls `demand` with each operand and the members of it that are needed, which may be none.
#[inline(always)]
pub(super) fn for_each_operand(module: &Module, inst: Value, needed: Members, mut demand: impl FnMut(Value, Members)) {
    if let Some(extract) = module.as_extract(inst)
        && module.member_count(module.ty(extract.composite())).is_some()
    {
        demand(extract.composite(), member(extract.first_index()));
    } else if needed == ALL && !matches!(module.op(inst), Op::CompositeInsert | Op::VectorShuffle) {
        for operand in module.operands(inst) {
            demand(operand, ALL);
        }
    } else {
        for_each_part(module, inst, needed, demand);
    }
}

#[inline(never)]
fn for_each_part(module: &Module, inst: Value, needed: Members, mut demand: impl FnMut(Value, Members)) {
    let op = module.op(inst);
    let has_members = |value| module.member_count(module.ty(value)).is_some();
    match op {
        Op::CompositeInsert if has_members(inst) => {
            let ([object, composite], index) = (module.args(inst), module.literal_operand(inst, 2));
            let replaces_member = module.operand_count(inst) == 3 && has_own_bit(index);
            demand(object, part_demand(needed, index, 1));
            // The composite stays an operand even if nothing of it is needed, so its last bit keeps it alive.
            demand(
                composite,
                if replaces_member {
                    needed & !member(index) | member(u32::MAX)
                } else {
                    needed
                },
            );
        }
        Op::VectorShuffle if has_members(inst) && module.operands(inst).take(2).all(has_members) => {
            let [first, second] = module.args(inst);
            let count = module.member_count(module.ty(first)).unwrap_or(0);
            let picks = (0..)
                .zip(module.operands_from(inst, 2))
                .filter(|&(lane, _)| needed & member(lane) != 0);
            let picked = picks.fold(0, |all, (_, pick)| all | member(module.literal_value(pick)));
            // A shuffle that is needed whole is not looked at again, so both its operands have to stay.
            let least = if needed == ALL { member(u32::MAX) } else { 0 };
            demand(first, picked & ((1 << count) - 1) | least);
            demand(second, picked >> count | least);
        }
        Op::CompositeConstruct if can_drop_members(module, inst) => {
            let mut first = 0;
            for part in module.operands(inst) {
                let span = span(module, inst, part);
                demand(part, part_demand(needed, first, span));
                first += span;
            }
        }
        _ => {
            let is_componentwise = op == Op::Phi
                || (op.effect() == Effect::Pure
                    && (op.signature() != Signature::Other || matches!(op, Op::Select | Op::VectorTimesScalar)));
            for operand in module.operands(inst) {
                demand(
                    operand,
                    if is_componentwise && has_members(operand) {
                        needed
                    } else {
                        ALL
                    },
                );
            }
        }
    }
}

/// Whether the operands of a construct can each be left undefined.
pub fn can_drop_members(module: &Module, construct: Value) -> bool {
    module.member_count(module.ty(construct)).is_some() && module.is_plain_data(module.ty(construct))
}
