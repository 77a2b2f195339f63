//! Where a pointer leads, and whether two can overlap.

use smallvec::SmallVec;
use spirv::StorageClass;

use crate::ir::{Module, Op, Traits, Value};

/// How many access chains are followed to find a variable. Front ends nest a few, and the cap keeps this constant-time.
const MAX_CHAIN_LINKS: usize = 32;

/// The pointer that all access chains leading to `pointer` start from: usually a variable.
#[inline]
pub fn root(module: &Module, mut pointer: Value) -> Value {
    for _ in 0..MAX_CHAIN_LINKS {
        if !matches!(
            module.op(pointer),
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject
        ) {
            break;
        }
        pointer = module.operand(pointer, 0);
    }
    pointer
}

/// The variable that a pointer leads into, if that can be reached in no other way and only by this module.
#[inline]
pub fn internal_root(module: &Module, pointer: Value) -> Option<Value> {
    use StorageClass::{Function, Private, Workgroup};
    if !matches!(module.storage_class(pointer)?, Function | Private | Workgroup) {
        return None;
    }
    let root = root(module, pointer);
    (is_own_storage(module, root) && !module.traits(root).contains(Traits::LINKED)).then_some(root)
}

/// The variable in Function storage that a pointer leads into, if it is known to.
pub fn local_root(module: &Module, pointer: Value) -> Option<Value> {
    internal_root(module, pointer).filter(|&root| module.storage_class(root) == Some(StorageClass::Function))
}

/// Whether two pointers into one region are sure not to overlap.
pub fn are_disjoint(module: &Module, a: Value, b: Value) -> bool {
    let (root_a, root_b) = (root(module, a), root(module, b));
    if root_a != root_b {
        return is_own_storage(module, root_a) && is_own_storage(module, root_b);
    }
    // Different elements of a descriptor array may be the same buffer, and overlap at any offset.
    let is_descriptor_array = module
        .pointee(root_a)
        .is_none_or(|pointee| module.strip_arrays(pointee) != pointee)
        && matches!(
            module.storage_class(root_a),
            Some(StorageClass::StorageBuffer | StorageClass::Uniform)
        );
    if is_descriptor_array {
        return false;
    }
    // Only up to the first index that may differ, as one that is out of bounds can land anywhere in the variable.
    let first_difference = path(module, a, root_a)
        .into_iter()
        .zip(path(module, b, root_b))
        .find(|(a, b)| a != b);
    first_difference.is_some_and(|(a, b)| {
        module
            .constant_int(a)
            .zip(module.constant_int(b))
            .is_some_and(|(a, b)| a != b)
    })
}

/// Whether a pointer is a variable that shares its storage with no other.
fn is_own_storage(module: &Module, root: Value) -> bool {
    module.op(root) == Op::Variable
        && match module.storage_class(root) {
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Output) => true,
            Some(StorageClass::Workgroup) => !is_overlay(module, root),
            _ => false,
        }
}

/// Whether a Workgroup variable has an explicit layout. All those lie on top of each other.
pub fn is_overlay(module: &Module, variable: Value) -> bool {
    module
        .block_of(variable)
        .is_none_or(|block| module.traits(block).contains(Traits::BLOCK))
}

/// The indices that lead from a root to a pointer.
fn path(module: &Module, mut pointer: Value, root: Value) -> SmallVec<[Value; 8]> {
    let mut indices = SmallVec::new();
    while pointer != root {
        indices.extend(module.operands_from(pointer, 1).rev());
        pointer = module.operand(pointer, 0);
    }
    indices.reverse();
    indices
}

/// Whether every index of an access chain is a constant that is in range, so that an extract could take it.
pub fn has_known_indices(module: &Module, chain: Value) -> bool {
    let Some(mut ty) = module.pointee(module.operand(chain, 0)) else {
        return false;
    };
    for index in module.operands_from(chain, 1) {
        let (Some(index), Some(count)) = (module.constant_int(index), module.member_count(ty)) else {
            return false;
        };
        match module.member_type(ty, index as u32) {
            Some(member) if index < count.into() => ty = member,
            _ => return false,
        }
    }
    true
}
