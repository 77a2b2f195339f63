//! Lets unused bindings and stage inputs go. Only roots are emitted unused, so it is enough that they stop being roots.

use spirv::{BuiltIn, Decoration, StorageClass};

use crate::Options;
use crate::ir::{Module, Traits, Value};

pub(crate) fn release(module: &mut Module, options: &Options) {
    if !options.remove_unused_bindings && !options.remove_unused_inputs {
        return;
    }
    let may_go = |root: Value| match module.storage_class(root) {
        _ if module.traits(root).contains(Traits::LINKED) => false,
        Some(StorageClass::Input) => options.remove_unused_inputs && !asks_for_sample_shading(module, root),
        _ => options.remove_unused_bindings && module.decoration_number(root, Decoration::Binding).is_some(),
    };
    module.roots = module.roots.iter().copied().filter(|&root| !may_go(root)).collect();
}

/// Merely listing such an input makes a fragment shader run once for each sample.
fn asks_for_sample_shading(module: &Module, input: Value) -> bool {
    let block = module.block_of(input);
    let per_sample = [[BuiltIn::SampleId as u32], [BuiltIn::SamplePosition as u32]];
    [input].into_iter().chain(block).flat_map(|value| module.decorations(value)).any(|found| {
        found.is(Decoration::Sample) || found.is(Decoration::BuiltIn) && per_sample.iter().any(|p| *found.params == *p)
    })
}
