//! What memory an instruction reads and writes, and whether two pointers can overlap.
//!
//! Memory is divided into a few regions that never overlap. Any two buffers or images may: Vulkan lets an application
//! bind one resource twice, and GLSL does not say so with `Aliased`.

mod pointers;
mod regions;

use spirv::{ExecutionModel, MemoryAccess, StorageClass};

pub use self::pointers::{are_disjoint, has_known_indices, internal_root, is_overlay, local_root, root};
pub use self::regions::{Region, Regions};
use crate::ir::{Effect, Module, Op, Shape, Traits, Transfer, Value};

/// What is known of the memory that an instruction accesses.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The region.
    pub region: Region,
    /// Whether the access is free to be merged, moved or dropped: not volatile, coherent or part of synchronization.
    pub is_plain: bool,
}

/// Describes the memory behind a pointer.
#[inline(always)]
pub fn pointer_access(module: &Module, pointer: Value) -> Access {
    use StorageClass as Class;
    let root = root(module, pointer);
    let Shape::Pointer {
        class,
        pointee: Some(pointee),
    } = module.shape(module.ty(root))
    else {
        let region = module.storage_class(pointer).map_or(Region::Other, class_region);
        // An untyped Uniform pointer could be a buffer block, so no region is taken to be constant.
        return Access {
            region: if region == Region::Constant {
                Region::Buffer
            } else {
                region
            },
            is_plain: false,
        };
    };
    let own = module.traits(root);
    if class == Class::Function {
        // What a type says of its members applies to buffers, and not to a local that has the same type.
        return Access {
            region: Region::Local,
            is_plain: !own.contains(Traits::UNSTABLE),
        };
    }
    let inside = module.traits_inside(pointee);
    let is_variable = module.op(root) == Op::Variable;
    // The decorations of a device address are on the members of the block that it points to.
    let is_described = is_variable || (class == Class::PhysicalStorageBuffer && module.shape(pointee) == Shape::Struct);
    let is_stable = class == Class::UniformConstant || (is_described && !(own | inside).contains(Traits::UNSTABLE));
    let block = || module.declaration(module.strip_arrays(pointee));
    let is_buffer = class == Class::StorageBuffer
        || (class == Class::Uniform && !(is_variable && module.traits(block()).contains(Traits::BLOCK)));
    let fixed = Traits::NON_WRITABLE | Traits::RESTRICT;
    let is_fixed = || (own | inside).contains(fixed) && (own | module.traits_of_all_members(block())).contains(fixed);
    let region = match is_buffer {
        true if is_variable && is_fixed() => Region::Constant,
        true => Region::Buffer,
        false if class == Class::TaskPayloadWorkgroupEXT && is_mesh_shader(module) => Region::Constant,
        false => class_region(class),
    };
    Access {
        region,
        is_plain: is_stable,
    }
}

/// Whether all that a module holds is mesh shaders, which can only read their payload.
#[cold]
fn is_mesh_shader(module: &Module) -> bool {
    let entries = &module.preamble.entry_points;
    !entries.is_empty() && entries.iter().all(|entry| entry.model == ExecutionModel::MeshEXT)
}

fn class_region(class: StorageClass) -> Region {
    use StorageClass as Class;
    match class {
        Class::Function | Class::Private => Region::Local,
        Class::Output => Region::Output,
        Class::Workgroup | Class::TaskPayloadWorkgroupEXT => Region::Workgroup,
        Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::Image | Class::AtomicCounter => Region::Buffer,
        Class::Input | Class::PushConstant | Class::Uniform | Class::UniformConstant => Region::Constant,
        Class::ShaderRecordBufferKHR => Region::Constant,
        _ => Region::Other,
    }
}

/// Describes what a load, store, image read or ray-query instruction accesses.
pub fn access(module: &Module, inst: Value) -> Access {
    match module.op(inst).effect() {
        _ if let Some(transfer) = module.as_transfer(inst) => {
            let access = pointer_access(module, transfer.pointer());
            Access {
                is_plain: access.is_plain && orders_nothing(transfer),
                ..access
            }
        }
        Effect::ImageRead | Effect::ImplicitSample => Access {
            region: Region::Buffer,
            is_plain: is_plain_read(module, inst),
        },
        Effect::QueryRead | Effect::QueryUpdate => Access {
            region: Region::Query,
            is_plain: true,
        },
        _ => Access {
            region: Region::Other,
            is_plain: false,
        },
    }
}

/// Whether a load or a store is free to be merged, moved or dropped.
#[inline]
pub fn is_plain_transfer(module: &Module, inst: Value) -> bool {
    module
        .as_transfer(inst)
        .is_some_and(|transfer| orders_nothing(transfer) && pointer_access(module, transfer.pointer()).is_plain)
}

/// Whether the memory operands of a load or a store leave it free to be merged, moved or dropped.
#[inline(always)]
pub fn orders_nothing(transfer: Transfer) -> bool {
    MemoryAccess::ALIGNED
        .union(MemoryAccess::NONTEMPORAL)
        .contains(transfer.memory_access())
}

fn is_plain_read(module: &Module, read: Value) -> bool {
    use spirv::ImageOperands as Operands;
    let ordered = Operands::MAKE_TEXEL_VISIBLE | Operands::NON_PRIVATE_TEXEL | Operands::VOLATILE_TEXEL;
    let Some(access) = module.as_image_access(read) else {
        return false;
    };
    if access.image_operands().intersects(ordered) {
        return false;
    }
    if !matches!(module.op(read), Op::ImageRead | Op::ImageSparseRead) {
        return true;
    }
    let Some(load) = module.as_load(root(module, access.image())) else {
        return false;
    };
    let variable = root(module, load.pointer());
    module.op(variable) == Op::Variable
        && module.storage_class(variable) == Some(StorageClass::UniformConstant)
        && !module.traits(variable).contains(Traits::UNSTABLE)
}

/// The regions whose contents may differ after an instruction.
#[inline(always)]
pub fn writes(module: &Module, inst: Value) -> Regions {
    if module.op(inst).effect().can_write() {
        written_by(module, inst)
    } else {
        Regions::NONE
    }
}

fn written_by(module: &Module, inst: Value) -> Regions {
    match module.op(inst).effect() {
        Effect::Store => match module
            .storage_class(module.operand(inst, 0))
            .map_or(Region::Other, class_region)
        {
            Region::Constant => Region::Buffer.into(),
            region => region.into(),
        },
        Effect::ImageWrite => Region::Buffer.into(),
        Effect::QueryUpdate => Region::Query.into(),
        Effect::Synchronizes if synchronizes_locally(module, inst) => Regions::MUTABLE,
        Effect::Synchronizes => Regions::SHARED,
        _ if module.op(inst) == Op::SetMeshOutputsEXT => Region::Output.into(),
        _ => Regions::MUTABLE,
    }
}

/// Whether an atomic works on local memory, as one from an inlined HLSL function can.
fn synchronizes_locally(module: &Module, inst: Value) -> bool {
    let class = module
        .optional_operand(inst, 0)
        .and_then(|pointer| module.storage_class(pointer));
    class.is_some_and(|class| class_region(class) == Region::Local)
}

/// Whether an instruction must run even if nothing uses its result.
#[inline]
pub fn has_effect(module: &Module, inst: Value) -> bool {
    match module.op(inst).effect() {
        Effect::Load | Effect::ImageRead => !access(module, inst).is_plain,
        effect => effect.can_write(),
    }
}

/// The pointer that an instruction writes through, if it is a plain write.
pub fn written_pointer(module: &Module, inst: Value) -> Option<Value> {
    match module.op(inst) {
        Op::Modf | Op::Frexp => module.optional_operand(inst, 1),
        op if op == Op::CopyMemory || matches!(op.effect(), Effect::Store | Effect::QueryUpdate) => {
            module.optional_operand(inst, 0)
        }
        _ => None,
    }
}
