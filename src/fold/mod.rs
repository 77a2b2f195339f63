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

use crate::ir::{Module, Op, Value};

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
#[inline]
pub fn fold(module: &mut Module, floats: FloatRules, inst: Value) -> Option<Folded> {
    let mut outcome = None;
    for _ in 0..MAX_REWRITES {
        match fold_once(module, floats, inst) {
            Some(Folded::Rewritten) => outcome = Some(Folded::Rewritten),
            Some(Folded::Into(value)) if module.ty(value) != module.ty(inst) => {
                // Integer rules ignore signedness.
                module[inst].decorations = module.decorations_only(inst, spirv::Decoration::NonUniform);
                module.rewrite(inst, Op::Bitcast, &[value]);
                outcome = Some(Folded::Rewritten);
            }
            Some(same) => return Some(same),
            None => break,
        }
    }
    outcome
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
        _ => bitcasts::skip_sign_casts(module, inst)
            .or_else(|| constants::fold(module, floats, inst))
            .or_else(|| matcher::apply_rules(module, floats, inst)),
    }
}

/// Rewrites an instruction in place, unless that is what it already is.
fn rewrite(module: &mut Module, inst: Value, op: Op, operands: &[Value]) -> Option<Folded> {
    if module.op(inst) == op && module.operands(inst).eq(operands.iter().copied()) {
        return None;
    }
    module.rewrite(inst, op, operands);
    Some(Folded::Rewritten)
}
