//! Inlines calls, from the callers down, so that each instruction of the output is copied once.
//!
//! A call stays if its function is marked `DontInline`, if the module would grow too much, or if the body would break
//! a rule of structured control flow where the call is.

mod inliner;
mod locations;
mod plan;

use self::inliner::Inliner;
use self::plan::Callee;
use super::{Context, Pass};
use crate::analysis::{CallGraph, Cfg};
use crate::edit::unify_returns;
use crate::ir::{Block, Func, Module};
use crate::util::{Changed, IdMap};

pub(crate) const PASS: Pass = Pass { name: "inline", summary: "replaces calls by the bodies of their functions", run };

fn run(module: &mut Module, cfg: &Cfg, context: &mut Context) -> Changed {
    if module.live_functions.len() < 2 {
        return false;
    }
    let graph = CallGraph::new(module, cfg);
    let mut chosen = plan::choose(module, cfg, &graph, context);
    if !chosen.ids().any(|func| chosen[func]) {
        return false;
    }
    for refused in unify_returns(module, cfg, |func| chosen[func]) {
        chosen[refused] = false;
    }
    let rebuilt = module.cfg_is_stale.then(|| Cfg::new(module, &module.live_functions));
    let cfg = rebuilt.as_ref().unwrap_or(cfg);
    let mut blocks_of: IdMap<Func, &[Block]> = IdMap::new(module.function_count());
    let mut callees: IdMap<Func, Option<Callee>> = IdMap::new(module.function_count());
    for (func, blocks) in cfg.functions() {
        blocks_of[func] = blocks;
        let only_use = if let [only] = *graph.users(func) { Some(only) } else { None };
        callees[func] = chosen[func].then(|| Callee::new(module, cfg, blocks, only_use));
    }

    let mut inliner = Inliner::new(cfg, callees, module.external_functions().collect());
    // A function is changed only after all its callers, so every copy is made from its original body.
    for &func in graph.callees_first().iter().rev() {
        if inliner.is_needed(func) {
            inliner.inline_into(module, func, blocks_of[func]);
        }
    }
    module.live_functions.retain(|&func| inliner.is_needed(func));
    module.cfg_is_stale = true;
    true
}
