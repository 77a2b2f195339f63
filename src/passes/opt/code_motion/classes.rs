//! Which instructions are worth sinking, and whether that saves registers.

use spirv::StorageClass;

use crate::analysis::{cost, memory, motion};
use crate::ir::{Block, Effect, Merge, Module, Op, Signature, Traits, Value};
use crate::options::SinkClass;

/// The most operands of an instruction that is weighed, which is more than any sample has.
const MAX_WEIGHED_OPERANDS: usize = 12;

/// The most instructions in an arm that drivers can be expected to turn into selects.
const MAX_FLATTENED_ARM: usize = 12;

/// Why an instruction stays, for remarks.
pub(super) const NEEDS_REGISTERS: &str = "its operands need more registers than its result";

/// The class that `--sink` knows an instruction by; `None` for an access chain or a descriptor, which follows its user.
pub(super) fn class_of(module: &Module, inst: Value) -> Option<SinkClass> {
    let op = module.op(inst);
    let is_address = module.storage_class(inst).is_some();
    Some(match op.effect() {
        _ if is_address && op == Op::Load => class_of_load(module, module.operand(inst, 0)),
        _ if motion::is_handle(module, inst) => return None,
        _ if is_free(module, inst) => SinkClass::Copies,
        _ if op == Op::InterpolateAtCentroid => SinkClass::LoadInput,
        _ if op == Op::LogicalNot => SinkClass::Comparisons,
        _ if matches!(op.signature(), Signature::IntCompare | Signature::FloatTest(_)) => SinkClass::Comparisons,
        Effect::Load => class_of_load(module, module.operand(inst, 0)),
        Effect::ImageRead | Effect::ImplicitSample => SinkClass::LoadImage,
        _ => SinkClass::Alu,
    })
}

fn class_of_load(module: &Module, pointer: Value) -> SinkClass {
    let is_uniform_block = || {
        let block = module.block_of(memory::root(module, pointer));
        block.is_some_and(|block| module.traits(block).contains(Traits::BLOCK))
    };
    match module.storage_class(pointer) {
        Some(StorageClass::Input) => SinkClass::LoadInput,
        Some(StorageClass::PushConstant) => SinkClass::LoadUniform,
        Some(StorageClass::Uniform) if is_uniform_block() => SinkClass::LoadUbo,
        Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer) => {
            SinkClass::LoadSsbo
        }
        _ => SinkClass::LoadOther,
    }
}

/// Whether an instruction is of a kind that is worth moving at all.
pub(super) fn is_candidate(module: &Module, inst: Value) -> bool {
    !cost::is_saturate(module, inst)
        && (motion::is_handle(module, inst) || cost::register_bits(module, module.ty(inst)).is_some())
}

/// Whether an instruction becomes no machine code of its own, so that it always follows its user.
pub(super) fn is_free(module: &Module, inst: Value) -> bool {
    match module.op(inst) {
        Op::GroupNonUniformInverseBallot => true,
        Op::Select if module.operands_from(inst, 1).all(|arm| module.op(arm).is_constant()) => true,
        op => cost::is_routing(op) || motion::is_handle(module, inst),
    }
}

/// Whether the result is at least as wide as the operands that would have to stay live in its place.
pub(super) fn frees_registers(module: &Module, inst: Value, is_live_anyway: impl Fn(Value) -> bool) -> bool {
    let is_load = module.op(inst) == Op::Load;
    // An address is only as dear as its indices.
    let source = if is_load { module.operand(inst, 0) } else { inst };
    let is_repeat = |index, value| module.operands(source).take(index).any(|earlier| earlier == value);
    let is_free = |value| {
        module.op(value).effect() == Effect::Declaration
            || motion::is_load_at_hand(module, value)
            || is_live_anyway(value)
    };
    let inputs = module
        .operands(source)
        .enumerate()
        .filter(|_| !is_load || module.op(source).is_access_chain());
    let kept = inputs.filter(|&(index, value)| !is_free(value) && !is_repeat(index, value));
    module.operand_count(source) <= MAX_WEIGHED_OPERANDS
        && Some(
            kept.filter_map(|(_, value)| cost::register_bits(module, module.ty(value)))
                .sum(),
        ) <= cost::register_bits(module, module.ty(inst))
}

/// Whether a block is a small arm of pure arithmetic. More work there saves nothing, unless it brings back the branch.
pub(super) fn will_be_flattened(module: &Module, block: Block) -> bool {
    is_small_arm(module, block, |effect| effect == Effect::Pure)
}

/// Whether a block is a small arm that some drivers flatten, as they run even its loads on both sides.
pub(super) fn may_be_flattened(module: &Module, block: Block) -> bool {
    is_small_arm(module, block, |effect| matches!(effect, Effect::Pure | Effect::Load))
}

fn is_small_arm(module: &Module, block: Block, is_allowed: impl Fn(Effect) -> bool) -> bool {
    let &[header] = module[block].preds() else { return false };
    let is_cheap = |(index, inst)| index < MAX_FLATTENED_ARM && is_allowed(module.op(inst).effect());
    matches!(module[header].merge(), Merge::Selection { merge, .. } if module.jump_target(block) == Some(merge))
        && module.ending(header) == Op::BranchConditional
        && module.code(block).enumerate().all(is_cheap)
}
