//! Takes a value from a sibling that has been computed already: the other half of a word, or a nearby byte address.
//!
//! HLSL has no other way to spell these. Folding cannot help, since a rewrite that finds no sibling would add code.

use crate::ir::{Decorations, Inst, Module, Op, Value};
use crate::util::Changed;

/// Rewrites an instruction in terms of its sibling, if `find` has an available instruction that is equal to that.
#[inline(never)]
pub(super) fn derive(module: &mut Module, inst: Value, find: impl Fn(&Module, Value) -> Option<Value>) -> Changed {
    let find_with = |module: &mut Module, operands: &[Value]| {
        let head = Inst::new(module.op(inst), module.ty(inst)).decorated(module[inst].decorations);
        let sibling = module.add(head, operands);
        find(module, sibling)
    };
    match module.op(inst) {
        Op::UnpackHalf2x16 => high_half(module, inst, find_with),
        _ => word_index(module, inst, find_with),
    }
    .is_some()
}

/// Whether an instruction has the outline of one that [`derive`] rewrites.
#[inline(always)]
pub(super) fn is_candidate(module: &Module, inst: Value) -> bool {
    match module.op(inst) {
        Op::UnpackHalf2x16 => module.op(module.operand(inst, 0)) == Op::ShiftRightLogical,
        Op::ShiftRightLogical => module.op(module.operand(inst, 0)) == Op::IAdd,
        _ => false,
    }
}

/// `unpack(x >> 16)` is the second component of `unpack(x)`, and a zero.
fn high_half(
    module: &mut Module,
    inst: Value,
    find_with: impl Fn(&mut Module, &[Value]) -> Option<Value>,
) -> Option<()> {
    let [word, count] = module.args(module.operand(inst, 0));
    if module.constant_int(count) != Some(16) || module.lane_count(inst) != 2 {
        return None;
    }
    let both = find_with(module, &[word])?;
    let operands = [both, module.null(module.ty(inst)), module.literal(1), module.literal(3)];
    module[inst].decorations = module.decorations_only(inst, spirv::Decoration::RelaxedPrecision);
    module.rewrite(inst, Op::VectorShuffle, &operands);
    Some(())
}

/// `(x + a) >> b` is `(x >> b) + (a >> b)` if `a` fits into low bits of `x` that are zero, as nothing is then carried.
/// A driver can join loads whose indices differ by constants.
fn word_index(
    module: &mut Module,
    inst: Value,
    find_with: impl Fn(&mut Module, &[Value]) -> Option<Value>,
) -> Option<()> {
    let [sum, count] = module.args(inst);
    let [base, offset] = module.args(sum);
    let (offset, shift) = (module.constant_int(offset)?, module.constant_int(count)?);
    let width = module.numeric_of(inst)?.scalar.width;
    if module[inst].decorations != Decorations::NONE || shift >= width.into() || offset >= alignment(module, base)? {
        return None;
    }
    let start = find_with(module, &[base, count])?;
    let operands = [start, module.constant(module.ty(inst), offset >> shift)];
    module.rewrite(inst, Op::IAdd, &operands);
    Some(())
}

/// A power of two that a scalar is a multiple of.
fn alignment(module: &Module, value: Value) -> Option<u64> {
    let zeros = match module.op(value) {
        Op::IMul => module
            .operands(value)
            .find_map(|factor| module.constant_int(factor))?
            .trailing_zeros(),
        Op::ShiftLeftLogical => module.constant_int(module.operand(value, 1))?.try_into().ok()?,
        _ => return None,
    };
    1_u64.checked_shl(zeros)
}
