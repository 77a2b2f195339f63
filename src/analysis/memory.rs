//! What memory an instruction reads and writes, and whether two pointers can overlap.
//!
//! Memory is divided into a few regions that never overlap. Any two buffers or images may: Vulkan lets an application
//! bind one resource twice, and GLSL does not say so with `Aliased`.

use smallvec::SmallVec;
use spirv::{MemoryAccess, StorageClass};

use crate::ir::{Effect, Module, Op, Shape, Traits, Value};

/// How many access chains are followed to find a variable. Front ends nest a few, and the cap keeps this constant-time.
const MAX_CHAIN_LINKS: usize = 32;

/// A part of memory that no other overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Function and Private variables.
    Local,
    /// Stage outputs.
    Output,
    /// Workgroup memory and task payloads.
    Workgroup,
    /// Storage buffers, device addresses and images.
    Buffer,
    /// Ray queries.
    Query,
    /// Ray payloads, hit attributes and everything else that can change.
    Other,
    /// Inputs, push constants, uniform buffers, descriptors, and buffers that are read-only and restrict.
    Constant,
}

impl Region {
    /// The number of regions, for arrays indexed by them.
    pub const COUNT: usize = Region::Constant as usize + 1;
}

/// A set of regions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Regions(u8);

impl Regions {
    /// No region.
    pub const NONE: Self = Self(0);
    /// Every region that can change.
    pub const MUTABLE: Self = Self((1 << Region::Constant as u8) - 1);
    /// The regions that other invocations can change.
    pub const SHARED: Self = Self(Self::MUTABLE.0 & !(1 << Region::Local as u8 | 1 << Region::Query as u8));

    /// The regions in the set, as indices.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..Region::COUNT).filter(move |index| self.0 >> index & 1 != 0)
    }
}

impl From<Region> for Regions {
    fn from(region: Region) -> Self {
        Self(1 << region as u8)
    }
}

impl std::ops::BitOrAssign for Regions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What is known of the memory that an instruction accesses.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The region.
    pub region: Region,
    /// Whether the access is free to be merged, moved or dropped: not volatile, coherent or part of synchronization.
    pub is_plain: bool,
}

/// The pointer that all access chains leading to `pointer` start from: usually a variable.
#[inline]
pub fn root(module: &Module, mut pointer: Value) -> Value {
    for _ in 0..MAX_CHAIN_LINKS {
        if !matches!(module.op(pointer), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
            break;
        }
        pointer = module.operand(pointer, 0);
    }
    pointer
}

/// The variable in Function storage that a pointer leads into, if it is known to.
#[inline]
pub fn local_root(module: &Module, pointer: Value) -> Option<Value> {
    if module.storage_class(pointer) != Some(StorageClass::Function) {
        return None;
    }
    Some(root(module, pointer)).filter(|&root| module.op(root) == Op::Variable)
}

/// Describes the memory behind a pointer.
#[inline]
pub fn pointer_access(module: &Module, pointer: Value) -> Access {
    use StorageClass as Class;
    let root = root(module, pointer);
    let Shape::Pointer { class, pointee: Some(pointee) } = module.shape(module.ty(root)) else {
        let region = module.storage_class(pointer).map_or(Region::Other, class_region);
        // An untyped Uniform pointer could be a buffer block, so no region is taken to be constant.
        return Access { region: if region == Region::Constant { Region::Buffer } else { region }, is_plain: false };
    };
    let own = module.traits(root);
    let is_variable = module.op(root) == Op::Variable;
    // The decorations of a device address are on the members of the block that it points to.
    let is_described = is_variable
        || class == Class::Function
        || (class == Class::PhysicalStorageBuffer && module.shape(pointee) == Shape::Struct);
    let is_stable = class == Class::UniformConstant
        || (is_described && !(own | module.traits_inside(pointee)).contains(Traits::UNSTABLE));
    let block = || module.declaration(module.strip_arrays(pointee));
    let is_buffer = class == Class::StorageBuffer
        || (class == Class::Uniform && !(is_variable && module.traits(block()).contains(Traits::BLOCK)));
    let is_fixed = || (own | module.traits_of_all_members(block())).contains(Traits::NON_WRITABLE | Traits::RESTRICT);
    let region = match is_buffer {
        true if is_variable && is_fixed() => Region::Constant,
        true => Region::Buffer,
        false => class_region(class),
    };
    Access { region, is_plain: is_stable }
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
#[inline]
pub fn access(module: &Module, inst: Value) -> Access {
    let through_pointer = |mask_index| {
        let access = pointer_access(module, module.operand(inst, 0));
        let harmless = (MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).bits();
        let mask = module.optional_operand(inst, mask_index).map_or(0, |mask| module.literal_value(mask));
        Access { is_plain: access.is_plain && mask & !harmless == 0, ..access }
    };
    match module.op(inst).effect() {
        Effect::Load => through_pointer(1),
        Effect::Store => through_pointer(2),
        Effect::ImageRead | Effect::ImplicitSample => {
            Access { region: Region::Buffer, is_plain: is_plain_read(module, inst) }
        }
        Effect::QueryRead | Effect::QueryUpdate => Access { region: Region::Query, is_plain: true },
        _ => Access { region: Region::Other, is_plain: false },
    }
}

fn is_plain_read(module: &Module, read: Value) -> bool {
    use spirv::ImageOperands as Operands;
    let ordered = Operands::MAKE_TEXEL_VISIBLE | Operands::NON_PRIVATE_TEXEL | Operands::VOLATILE_TEXEL;
    let mask = module.operands(read).find(|&operand| module.op(operand) == Op::Literal);
    if mask.is_some_and(|mask| module.literal_value(mask) & ordered.bits() != 0) {
        return false;
    }
    if !matches!(module.op(read), Op::ImageRead | Op::ImageSparseRead) {
        return true;
    }
    let image = root(module, module.operand(read, 0));
    let variable = (module.op(image) == Op::Load).then(|| root(module, module.operand(image, 0)));
    variable.is_some_and(|variable| {
        module.op(variable) == Op::Variable
            && module.storage_class(variable) == Some(StorageClass::UniformConstant)
            && !module.traits(variable).contains(Traits::UNSTABLE)
    })
}

/// The regions whose contents may differ after an instruction.
#[inline]
pub fn writes(module: &Module, inst: Value) -> Regions {
    match module.op(inst).effect() {
        Effect::Store => match pointer_access(module, module.operand(inst, 0)).region {
            Region::Constant => Region::Buffer.into(),
            region => region.into(),
        },
        Effect::ImageWrite => Region::Buffer.into(),
        Effect::QueryUpdate => Region::Query.into(),
        Effect::Synchronizes if synchronizes_locally(module, inst) => Regions::MUTABLE,
        Effect::Synchronizes => Regions::SHARED,
        Effect::Opaque => Regions::MUTABLE,
        _ => Regions::NONE,
    }
}

/// Whether an atomic works on local memory, as one from an inlined HLSL function can.
fn synchronizes_locally(module: &Module, inst: Value) -> bool {
    let class = module.optional_operand(inst, 0).and_then(|pointer| module.storage_class(pointer));
    class.is_some_and(|class| class_region(class) == Region::Local)
}

/// Whether an instruction must run even if nothing uses its result.
#[inline]
pub fn has_effect(module: &Module, inst: Value) -> bool {
    match module.op(inst).effect() {
        Effect::Opaque | Effect::Store | Effect::ImageWrite | Effect::Synchronizes | Effect::QueryUpdate => true,
        Effect::Load | Effect::ImageRead => !access(module, inst).is_plain,
        _ => false,
    }
}

/// Whether two pointers into one region are sure not to overlap.
pub fn are_disjoint(module: &Module, a: Value, b: Value) -> bool {
    let (root_a, root_b) = (root(module, a), root(module, b));
    if root_a != root_b {
        return is_own_storage(module, root_a) && is_own_storage(module, root_b);
    }
    // Different elements of a descriptor array may be the same buffer, and overlap at any offset.
    let is_descriptor_array = module.pointee(root_a).is_none_or(|pointee| module.strip_arrays(pointee) != pointee)
        && matches!(module.storage_class(root_a), Some(StorageClass::StorageBuffer | StorageClass::Uniform));
    if is_descriptor_array {
        return false;
    }
    // Only up to the first index that may differ, as one that is out of bounds can land anywhere in the variable.
    let first_difference = path(module, a, root_a).into_iter().zip(path(module, b, root_b)).find(|(a, b)| a != b);
    first_difference
        .is_some_and(|(a, b)| module.constant_int(a).zip(module.constant_int(b)).is_some_and(|(a, b)| a != b))
}

/// Whether a pointer is a variable that shares its storage with no other.
fn is_own_storage(module: &Module, root: Value) -> bool {
    let is_block =
        || module.pointee(root).is_none_or(|ty| module.traits(module.declaration(ty)).contains(Traits::BLOCK));
    module.op(root) == Op::Variable
        && match module.storage_class(root) {
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Output) => true,
            // Workgroup blocks with an explicit layout all overlay each other.
            Some(StorageClass::Workgroup) => !is_block(),
            _ => false,
        }
}

/// The indices that lead from a root to a pointer.
fn path(module: &Module, mut pointer: Value, root: Value) -> SmallVec<[Value; 8]> {
    let mut indices = SmallVec::new();
    while pointer != root {
        indices.extend(module.operands(pointer).skip(1).rev());
        pointer = module.operand(pointer, 0);
    }
    indices.reverse();
    indices
}

/// Whether every index of an access chain is a constant that an extract could take.
pub fn has_known_indices(module: &Module, chain: Value) -> bool {
    let descend = |ty, index| {
        let index = u32::try_from(module.constant_int(index)?).ok()?;
        module.member_type(ty, index).filter(|_| Some(index) < module.member_count(ty))
    };
    module
        .pointee(module.operand(chain, 0))
        .and_then(|ty| module.operands(chain).skip(1).try_fold(ty, descend))
        .is_some()
}
