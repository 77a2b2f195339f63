//! Removes copies of the locals that stay in memory, which are those that are indexed at run time.

mod arguments;
mod tables;

use rustc_hash::FxHashSet;
use spirv::StorageClass;

use crate::analysis::Cfg;
use crate::diagnostics::Error;
use crate::ir::{Module, Op, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "array-copies",
    "uses tables and array arguments where they are, not through copies",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    if cfg.functions().all(|(func, _)| module[func].variables.is_empty()) {
        return Ok(Progress::Unchanged);
    }
    // The stores alone rule out most variables, and most modules are then spared a look at every operand.
    let mut stores = Vec::new();
    for (_, blocks) in cfg.functions().filter(|&(func, _)| !module[func].variables.is_empty()) {
        for &block in blocks {
            stores.extend(module[block].body.iter().filter(|&&inst| is_local_store(module, inst)));
        }
    }
    let mut needless = FxHashSet::default();
    // Arguments first, so that a table which is passed on is seen with all its uses.
    let has_shared = arguments::share_storage(module, cfg, &stores, &mut needless);
    remove(module, cfg, &mut stores, &mut needless);
    let progress = tables::remove_copies(module, cfg, &stores, &mut needless);
    remove(module, cfg, &mut stores, &mut needless);
    // Loads from what were two variables may now be the same.
    Ok(if has_shared { Progress::Unfinished } else { progress })
}

/// Removes the needless stores, and the variables that have been replaced.
fn remove(module: &mut Module, cfg: &Cfg, stores: &mut Vec<Value>, needless: &mut FxHashSet<Value>) {
    if !needless.is_empty() {
        stores.retain(|store| !needless.contains(store));
        for &block in cfg.blocks() {
            module.retain_body(block, |module, inst| {
                module.op(inst) != Op::Store || !needless.contains(&inst)
            });
        }
        needless.clear();
    }
    for (func, _) in cfg.functions() {
        let mut variables = std::mem::take(&mut module[func].variables);
        variables.retain(|&variable| !module.is_replaced(variable));
        module[func].variables = variables;
    }
}

#[inline]
fn is_local_store(module: &Module, inst: Value) -> bool {
    module
        .as_store(inst)
        .is_some_and(|store| module.storage_class(store.pointer()) == Some(StorageClass::Function))
}
