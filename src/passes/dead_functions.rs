//! Drops the functions that no entry point or export can reach.

use super::{Context, Pass};
use crate::analysis::{CallGraph, Cfg};
use crate::ir::Module;
use crate::util::Changed;

pub(crate) const PASS: Pass = Pass { name: "dead-functions", summary: "removes functions that nothing uses", run };

fn run(module: &mut Module, cfg: &Cfg, _: &mut Context) -> Changed {
    if module.live_functions.len() < 2 {
        return false;
    }
    let mut live = CallGraph::new(module, cfg).callees_first().to_vec();
    live.sort();
    let changed = live != module.live_functions;
    module.live_functions = live;
    module.cfg_is_stale |= changed;
    changed
}
