//! Code motion: arithmetic down into the branches that need it, invariants out of loops, and loads above branches.
//!
//! Each move trades operations or waiting for registers, at the prices of the target's cost model. The two halves
//! never undo each other: nothing sinks into a loop, and a load rises only to where it runs just as often.

mod classes;
mod hoist;
mod sink;
mod skipping;
mod uses;

use crate::analysis::memory::root;
use crate::ir::{Effect, Module, Value};
use crate::passes::Pass;

pub(crate) const SINK: Pass = Pass::optimization("sink", "moves instructions down to their uses", sink::run);

pub(crate) const HOIST: Pass = Pass::optimization(
    "hoist",
    "moves invariants out of loops, and loads above branches",
    hoist::run,
);

fn describe(module: &Module, inst: Value) -> String {
    let is_load = module.op(inst).effect() == Effect::Load;
    let variable = is_load.then(|| root(module, module.operand(inst, 0)));
    match variable.and_then(|variable| module.name(variable)) {
        Some(name) => format!("the load of `{}`", name.escape_debug()),
        None => format!("this {}", module.op(inst)),
    }
}
