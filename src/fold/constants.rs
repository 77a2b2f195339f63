//! Folds instructions whose operands are all known.

use smallvec::SmallVec;

use super::eval::{self, Known};
use super::{FloatRules, Folded};
use crate::ir::{Lanes, Module, Op, Value};

/// The most operands that the evaluator takes.
const MAX_ARITY: usize = 4;

/// What an instruction gives on every device, if `operand` knows all its operands.
pub fn evaluate(
    module: &Module,
    floats: FloatRules,
    inst: Value,
    mut operand: impl FnMut(Value) -> Option<Lanes>,
) -> Option<Lanes> {
    let (op, format) = (module.op(inst), module.numeric_of(inst)?);
    let known = |value| Some(Known { format: module.numeric_of(value)?, lanes: operand(value)? });
    let args: SmallVec<[Known; MAX_ARITY]> = module.operands(inst).map(known).collect::<Option<_>>()?;
    let lanes = eval::lanes(op, format, &args)?;
    floats.may_fold(op, module.traits(inst), &args, &Known { format, lanes }).then_some(lanes)
}

#[inline]
pub(super) fn fold(module: &mut Module, floats: FloatRules, inst: Value) -> Option<Folded> {
    let first = module.optional_operand(inst, 0).filter(|&first| module.op(first).is_constant())?;
    if module.op(inst) == Op::Select
        && let Some(condition) = module.constant_splat(first)
    {
        return Some(Folded::Into(module.operand(inst, if condition != 0 { 1 } else { 2 })));
    }
    let lanes = evaluate(module, floats, inst, |operand| module.constant_lanes(operand))?;
    let ty = module.ty(inst);
    (!module.is_storage_only(ty)).then(|| Folded::Into(module.constant_from_lanes(ty, lanes)))
}
