//! Rewrites that look at one instruction and the definitions of its operands.

mod bitcasts;
mod candidates;
mod composites;
mod constants;
pub mod eval;
mod floats;
mod matcher;
mod pointers;
mod rules;
mod vectors;

pub use constants::evaluate;
pub use floats::FloatRules;

use crate::ir::{Cursor, Inst, Module, Op, Type, Value};

/// How often one instruction may be rewritten in a row. Rules shrink expressions, so few chains are longer.
const MAX_REWRITES: usize = 6;

/// The outcome of one rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// The instruction has been changed in place.
    Rewritten,
    /// The instruction is the same as this value, which is available before it.
    Into(Value),
}

/// Simplifies an instruction whose operands have been simplified. No rewrite adds an instruction.
#[inline(always)]
pub fn fold(module: &mut Module, floats: FloatRules, inst: Value) -> Option<Folded> {
    fold_once(module, floats, inst).map(|first| fold_further(module, floats, inst, first))
}

/// The value of a new instruction, which is placed unless it folds away.
pub fn build_folded(cursor: &mut Cursor, floats: FloatRules, op: Op, ty: Type, operands: &[Value]) -> Value {
    let value = cursor.module.add(Inst::new(op, ty).at(cursor.loc), operands);
    match fold(cursor.module, floats, value) {
        Some(Folded::Into(same)) => same,
        _ => cursor.keep(value),
    }
}

#[inline(never)]
fn fold_further(module: &mut Module, floats: FloatRules, inst: Value, mut latest: Folded) -> Folded {
    for _ in 1..MAX_REWRITES {
        if let same @ Folded::Into(_) = keep_type(module, inst, latest) {
            return same;
        }
        let Some(next) = fold_once(module, floats, inst) else {
            return Folded::Rewritten;
        };
        latest = next;
    }
    keep_type(module, inst, latest)
}

/// Integer rules ignore signedness, so what they give may need a cast.
fn keep_type(module: &mut Module, inst: Value, folded: Folded) -> Folded {
    match folded {
        Folded::Into(value) if module.ty(value) != module.ty(inst) => {
            module[inst].decorations = module.decorations_only(inst, spirv::Decoration::NonUniform);
            module.rewrite(inst, Op::Bitcast, &[value]);
            Folded::Rewritten
        }
        folded => folded,
    }
}

#[inline(always)]
fn fold_once(module: &mut Module, floats: FloatRules, inst: Value) -> Option<Folded> {
    match module.op(inst) {
        Op::CompositeExtract => composites::extract(module, inst),
        Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle if module.numeric_of(inst).is_some() => {
            vectors::rebuild(module, inst)
        }
        Op::CompositeConstruct => composites::construct(module, inst),
        Op::CompositeInsert => composites::insert(module, inst),
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => composites::dynamic_index(module, inst),
        Op::CopyObject | Op::CopyLogical => composites::copy(module, inst),
        Op::AccessChain | Op::InBoundsAccessChain => pointers::access_chain(module, inst),
        Op::Image => pointers::image(module, inst),
        Op::Bitcast => constants::fold(module, floats, inst).or_else(|| bitcasts::bitcast(module, inst)),
        _ => compute(module, floats, inst),
    }
}

/// Folds an instruction that computes, and does not just route values.
#[inline(always)]
fn compute(module: &mut Module, floats: FloatRules, inst: Value) -> Option<Folded> {
    let pair = match *module.stored_operands(inst) {
        [] => return None,
        [only] => [module.resolve(only); 2],
        [first, second, ..] => [module.resolve(first), module.resolve(second)],
    };
    if pair.iter().any(|&operand| module.op(operand) == Op::Bitcast)
        && let Some(folded) = bitcasts::skip_sign_casts(module, inst)
    {
        return Some(folded);
    }
    if module.op(pair[0]).is_constant()
        && let Some(folded) = constants::fold(module, floats, inst)
    {
        return Some(folded);
    }
    candidates::find(module, floats, inst, pair)?.find_map(|candidate| matcher::apply(module, floats, inst, candidate))
}

/// Rewrites an instruction in place, unless that is what it already is.
fn rewrite(module: &mut Module, inst: Value, op: Op, operands: &[Value]) -> Option<Folded> {
    if module.op(inst) == op && module.operands(inst).eq(operands.iter().copied()) {
        return None;
    }
    module.rewrite(inst, op, operands);
    Some(Folded::Rewritten)
}
