//! Whether an instruction may run somewhere else, or with other operands. Every pass that moves code asks here.
//!
//! Three things tie an instruction to its place: it may be undefined on a path that did not ask for it, it may need
//! operands that are uniform there, and it may read memory that changes on the way.

mod crossings;
mod write_counts;

use spirv::{BuiltIn, ExecutionModel, StorageClass};

pub use self::crossings::{Crossings, Obstacles};
pub use self::write_counts::WriteCounts;
use super::memory::{self, Region};
use super::uniformity::Divergence;
use super::{Cfg, interface};
use crate::ir::{Block, Effect, Module, Op, Shape, Traits, Value};

/// What limits the motion of an instruction that has no effect.
#[derive(Clone, Copy)]
pub struct Mobility {
    /// It needs operands that are uniform in each trip of a loop, which they are not once lanes have left.
    pub is_loop_bound: bool,
    /// The memory that must not change on the way.
    pub reads: Option<Region>,
}

/// `None` for an instruction that never moves: it has an effect, or depends on which other invocations run it.
pub fn mobility(module: &Module, inst: Value) -> Option<Mobility> {
    let is_cooperative = |value| matches!(module.shape(module.ty(value)), Shape::Bulk { .. });
    if is_cooperative(inst) || module.operands(inst).any(is_cooperative) {
        return None;
    }
    let op = module.op(inst);
    let is_loop_bound = match op.effect() {
        _ if op == Op::GroupNonUniformInverseBallot => true,
        _ if op.is_access_chain() => !has_fixed_address(module, inst),
        Effect::Pure | Effect::Guarded if is_handle(module, inst) => true,
        Effect::Pure => false,
        // Such as a query of an image, whose descriptor has to be uniform.
        Effect::Guarded => module
            .operands(inst)
            .any(|operand| module.numeric_of(operand).is_none()),
        Effect::Load | Effect::ImageRead => {
            let access = memory::access(module, inst);
            let is_loop_bound = !is_load_at_hand(module, inst);
            return access.is_plain.then_some(Mobility {
                is_loop_bound,
                reads: Some(access.region),
            });
        }
        _ => return None,
    };
    Some(Mobility {
        is_loop_bound,
        reads: None,
    })
}

impl Mobility {
    /// The header of the loop that the instruction would leave, and may not, on its way from `home` down to `target`.
    pub fn confining_loop(self, module: &Module, cfg: &Cfg, home: Block, target: Block) -> Option<Block> {
        cfg.innermost_loop(home)
            .filter(|&header| self.is_loop_bound && !cfg.contains(module, header, target))
    }
}

/// Whether an element that `load` has read in `home`, as a part of a larger value, may be read by itself in `target`,
/// which `home` dominates. `indices` lead to it, and `divergence` is asked only if one of them has to be uniform.
/// `is_unchanged` is asked of a buffer that can be written. The new pointer needs any `NonUniform` of the old.
pub fn may_read_element<'a>(
    module: &Module,
    cfg: &Cfg,
    load: Value,
    [home, target]: [Block; 2],
    mut indices: impl Iterator<Item = Value>,
    divergence: impl FnOnce() -> &'a Divergence,
    is_unchanged: impl FnOnce() -> bool,
) -> bool {
    let Some(mobility) = mobility(module, load) else {
        return false;
    };
    let is_same =
        mobility.reads == Some(Region::Constant) || (mobility.reads == Some(Region::Buffer) && is_unchanged());
    if !is_same || mobility.confining_loop(module, cfg, home, target).is_some() {
        return false;
    }
    let Some(pointer) = module.as_load(load).map(|load| load.pointer()) else {
        return false;
    };
    match module.storage_class(pointer) {
        // A fragment shader's inputs are interpolated as they are read, and few drivers index them at run time.
        Some(StorageClass::Input) => false,
        // Each load would have to state its alignment.
        Some(StorageClass::PhysicalStorageBuffer) => false,
        // Push constants live in scalar registers, and Vulkan allows only dynamically uniform indices into them.
        Some(StorageClass::PushConstant) => {
            let divergence = std::cell::LazyCell::new(divergence);
            indices.all(|index| module.op(index) == Op::Constant || !divergence.varies(index))
        }
        _ => true,
    }
}

/// Whether a value is an image, a sampler or a pointer.
pub fn is_handle(module: &Module, value: Value) -> bool {
    module.is_image_or_sampler(value) || matches!(module.shape(module.ty(value)), Shape::Pointer { .. })
}

/// Whether an instruction takes differences across its quad. Strictly those are undefined after a branch that splits
/// the quad, but many shaders rely on all of it having computed the operands, so those stay above such branches.
#[inline]
pub fn needs_whole_quad(module: &Module, inst: Value) -> bool {
    matches!(module.op(inst).effect(), Effect::Derivative | Effect::ImplicitSample)
}

/// Whether an instruction may run on a path that did not ask for it: it has no effect, and is defined behaviour for
/// any values of its operands.
#[inline]
pub fn is_speculatable(module: &Module, inst: Value) -> bool {
    match module.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => is_always_at_hand(module, inst),
        Op::Load => is_load_at_hand(module, inst) && memory::is_plain_transfer(module, inst),
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => {
            let divisor = module
                .constant_splat(module.operand(inst, 1))
                .zip(module.numeric_of(inst));
            divisor.is_some_and(|(bits, numeric)| bits != 0 && bits != numeric.scalar.mask())
        }
        op => {
            op.effect() == Effect::Pure
                && module.numeric_of(inst).is_some()
                && !module.traits(inst).contains(Traits::NO_WRAP)
        }
    }
}

/// Whether an instruction loads what a GPU has from the start, and so without waiting for memory.
pub fn is_load_at_hand(module: &Module, inst: Value) -> bool {
    module
        .as_load(inst)
        .is_some_and(|load| is_always_at_hand(module, load.pointer()))
}

/// Whether a pointer leads to a fixed place in an input or a push constant that is always there to be read. A buffer
/// is not, as its descriptor may not be bound.
fn is_always_at_hand(module: &Module, pointer: Value) -> bool {
    match module.storage_class(pointer) {
        Some(StorageClass::PushConstant) => has_fixed_address(module, pointer),
        Some(StorageClass::Input) => {
            has_fixed_address(module, pointer) && is_always_valid(module, memory::root(module, pointer))
        }
        _ => false,
    }
}

/// Whether all of an input may be read wherever its stage runs.
fn is_always_valid(module: &Module, input: Value) -> bool {
    use BuiltIn::*;
    use ExecutionModel::{TessellationControl, TessellationEvaluation};
    // The arrays of a patch are declared longer than the patch is.
    let is_array = module
        .pointee(input)
        .is_some_and(|ty| matches!(module.shape(ty), Shape::Array { .. }));
    let mut stages = module.preamble.entry_points.iter().map(|entry| entry.model);
    if is_array && stages.any(|stage| matches!(stage, TessellationControl | TessellationEvaluation)) {
        return false;
    }
    if !module.traits(input).contains(Traits::BUILT_IN) {
        return true;
    }
    // Others may hold only under a condition, as the vertices of a hit do only for a triangle.
    #[rustfmt::skip]
    const UNCONDITIONAL: &[BuiltIn] = &[
        NumWorkgroups, WorkgroupSize, WorkgroupId, LocalInvocationId, GlobalInvocationId, LocalInvocationIndex,
        SubgroupSize, NumSubgroups, SubgroupId, SubgroupLocalInvocationId,
        SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
        VertexIndex, InstanceIndex, BaseVertex, BaseInstance, DrawIndex, DeviceIndex, ViewIndex,
        PrimitiveId, InvocationId, TessCoord, PatchVertices,
        FragCoord, FrontFacing, SampleId, SamplePosition, SampleMask, Layer, ViewportIndex,
        LaunchIdKHR, LaunchSizeKHR, WorldRayOriginKHR, WorldRayDirectionKHR, ObjectRayOriginKHR, ObjectRayDirectionKHR,
        RayTminKHR, InstanceId, InstanceCustomIndexKHR, ObjectToWorldKHR, WorldToObjectKHR, HitKindKHR,
        IncomingRayFlagsKHR, RayGeometryIndexKHR,
    ];
    interface::built_in(module, input).is_some_and(|built_in| UNCONDITIONAL.contains(&built_in))
}

/// Whether a pointer is a variable, or an access chain from one with constant indices that are in range.
fn has_fixed_address(module: &Module, pointer: Value) -> bool {
    match module.as_chain(pointer) {
        Some(chain) => module.op(chain.base()) == Op::Variable && memory::has_known_indices(module, pointer),
        None => module.op(pointer) == Op::Variable,
    }
}

/// Whether a later sample may run before an instruction. Any image that is written could be bound a second time.
#[inline]
pub fn may_precede_sample(module: &Module, inst: Value) -> bool {
    let op = module.op(inst);
    match op.effect() {
        Effect::ImageWrite | Effect::Synchronizes => false,
        Effect::Opaque => {
            matches!(op, Op::DemoteToHelperInvocation | Op::CopyMemory | Op::ExtInst) || op.glsl_number().is_some()
        }
        _ => true,
    }
}

/// The lowest block that every invocation runs through, however it ends. A sample there or above uses its descriptor
/// on every path. One that a return or a discard can skip may have none bound.
pub fn last_unconditional_block(module: &Module, cfg: &Cfg, blocks: &[Block]) -> Block {
    let is_exit = |&block: &Block| module[block].succs().is_empty() && module.ending(block) != Op::Unreachable;
    let exits = blocks.iter().copied().filter(is_exit);
    exits.reduce(|a, b| cfg.common_dominator(a, b)).unwrap_or(blocks[0])
}

/// Whether an instruction may run earlier, before `obstacles`, at a place that the same invocations reach.
pub fn may_rise(module: &Module, inst: Value, obstacles: Obstacles) -> bool {
    let region = match module.op(inst).effect() {
        // No fewer lanes of its quad run the earlier place.
        Effect::ImplicitSample => {
            let access = memory::access(module, inst);
            if !access.is_plain {
                return false;
            }
            access.region
        }
        Effect::Subgroup => return false,
        _ => match mobility(module, inst) {
            Some(mobility) => mobility.reads.unwrap_or(Region::Constant),
            None => return false,
        },
    };
    obstacles.lets_read_rise(region)
}

/// Whether a store to a buffer may be put off until after an instruction, which then neither sees nor prevents it.
pub fn lets_buffer_store_fall(module: &Module, inst: Value) -> bool {
    match module.op(inst).effect() {
        Effect::Pure | Effect::Guarded | Effect::Marker => true,
        Effect::Load | Effect::Store => {
            let access = memory::access(module, inst);
            access.is_plain && access.region != Region::Buffer
        }
        _ => false,
    }
}
