//! Rewrites of pointers and handles.

use super::bitcasts::sign_cast_source;
use super::{Folded, rewrite};
use crate::ir::{Decorations, Module, Op, Operands, Value};

/// The most operands of a joined access chain: the universal limit on indices, and the base.
const MAX_CHAIN_OPERANDS: usize = 256;

#[inline]
pub(super) fn access_chain(module: &mut Module, inst: Value) -> Option<Folded> {
    let base = module.operand(inst, 0);
    if module.operand_count(inst) == 1 {
        return (module.ty(base) == module.ty(inst)).then_some(Folded::Into(base));
    }
    let decorations = module[base].decorations;
    let can_join = module.op(base).is_access_chain()
        && (decorations == Decorations::NONE || decorations == module[inst].decorations)
        && module.operand_count(base) + module.operand_count(inst) <= MAX_CHAIN_OPERANDS;
    if can_join {
        let op = if module.op(base) == module.op(inst) {
            module.op(inst)
        } else {
            Op::AccessChain
        };
        let operands: Operands = module.operands(base).chain(module.operands_from(inst, 1)).collect();
        return rewrite(module, inst, op, &operands);
    }
    // An index is read as signed whatever its type.
    let is_cast = |(position, index)| Some((position, sign_cast_source(module, index)?));
    let (position, source) = module.operands(inst).enumerate().find_map(is_cast)?;
    module.set_operand(inst, position, source);
    Some(Folded::Rewritten)
}

/// The image of a sampled image that has just been put together.
pub(super) fn image(module: &mut Module, inst: Value) -> Option<Folded> {
    let sampled = module.operand(inst, 0);
    if module.op(sampled) != Op::SampledImage {
        return None;
    }
    let image = module.operand(sampled, 0);
    (module.ty(image) == module.ty(inst)).then_some(Folded::Into(image))
}
