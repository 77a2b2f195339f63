//! Which types hold what cannot be copied like data.

use rustc_hash::FxHashMap;
use spirv::{Capability, StorageClass};

use crate::ir::{Module, Op, Shape, Type, Value};

bitflags::bitflags! {
    /// What a type holds besides data.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Held: u8 {
        /// A *reference*: an image, sampler, acceleration structure or logical pointer.
        const REFERENCE = 1;
        const QUERY = 1 << 1;
    }
}

/// What each type holds. Types share their parts, so a plain walk could take exponential time.
#[derive(Default)]
pub(super) struct TypeContents(FxHashMap<Type, Held>);

impl TypeContents {
    #[inline]
    pub fn of(&mut self, module: &Module, ty: Type) -> Held {
        if module.is_plain_data(ty) {
            Held::empty()
        } else {
            self.look_inside(module, ty)
        }
    }

    pub fn has_references(&mut self, module: &Module, ty: Type) -> bool {
        self.of(module, ty).contains(Held::REFERENCE)
    }

    /// Whether a value points into a local or static variable, at something that holds references.
    pub fn is_slot(&mut self, module: &Module, value: Value) -> bool {
        is_local(module, value) && module.pointee(value).is_some_and(|ty| self.has_references(module, ty))
    }

    fn look_inside(&mut self, module: &Module, ty: Type) -> Held {
        let is_reference = match module.shape(ty) {
            Shape::RayQuery => return Held::QUERY,
            Shape::Array { element, .. } | Shape::RuntimeArray { element } => return self.of(module, element),
            Shape::Struct => return self.of_struct(module, ty),
            Shape::Image | Shape::Sampler | Shape::SampledImage => {
                !module.preamble.has_capability(Capability::BindlessTextureNV)
            }
            Shape::Pointer { class, .. } => !is_variable_pointer(module, class),
            _ => module.op(module.declaration(ty)) == Op::TypeAccelerationStructureKHR,
        };
        if is_reference { Held::REFERENCE } else { Held::empty() }
    }

    fn of_struct(&mut self, module: &Module, ty: Type) -> Held {
        if let Some(&held) = self.0.get(&ty) {
            return held;
        }
        let members = module.operands(module.declaration(ty));
        let held = members.map(|member| self.of(module, module.ty(member))).collect();
        self.0.insert(ty, held);
        held
    }
}

/// Whether a value points into Function or Private storage.
pub(super) fn is_local(module: &Module, value: Value) -> bool {
    matches!(
        module.storage_class(value),
        Some(StorageClass::Function | StorageClass::Private)
    )
}

/// Whether the module may treat pointers of a class as data.
pub(super) fn is_variable_pointer(module: &Module, class: StorageClass) -> bool {
    let has = |capability| module.preamble.has_capability(capability);
    match class {
        StorageClass::PhysicalStorageBuffer => true,
        StorageClass::StorageBuffer => has(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => has(Capability::VariablePointers),
        _ => false,
    }
}
