//! What a module promises of its storage buffers.

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use super::Place;
use crate::ir::{Module, Traits, Value};

#[derive(Default)]
pub struct Buffers {
    /// For each binding, whether another may be the same memory: none of its variables is `Restrict`.
    pub may_alias: FxHashMap<Place, bool>,
    /// The variables of the bindings that have several, of which one is `Restrict`; and whether each is.
    pub sharing_with_restrict: FxHashMap<Value, bool>,
}

impl Buffers {
    pub fn new(module: &Module) -> Self {
        let mut bindings = FxHashMap::<Place, Vec<(Value, bool)>>::default();
        for &variable in module.roots() {
            let mut traits = module.traits(variable);
            if let Some(block) = module.block_of(variable) {
                traits |= module.traits(block) | module.traits_inside(module.ty(block));
            }
            if module.storage_class(variable) == Some(StorageClass::StorageBuffer)
                || traits.contains(Traits::BUFFER_BLOCK)
            {
                let variables = bindings.entry(Place::of(module, variable)).or_default();
                variables.push((variable, traits.contains(Traits::RESTRICT)));
            }
        }
        let mut buffers = Self::default();
        for (place, variables) in bindings {
            let has_restrict = variables.iter().any(|&(_, is_restrict)| is_restrict);
            buffers.may_alias.insert(place, !has_restrict);
            if has_restrict && variables.len() > 1 {
                buffers.sharing_with_restrict.extend(variables);
            }
        }
        buffers
    }
}
