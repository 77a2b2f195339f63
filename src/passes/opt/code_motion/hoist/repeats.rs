//! Removes the instructions that repeat one which has been hoisted above them. That is much quicker than numbering all
//! values again.

use rustc_hash::FxHashMap;

use crate::analysis::memory::{self, Region};
use crate::analysis::{Cfg, DefiningBlocks, Subtree};
use crate::ir::{Block, Effect, Module, Value};
use crate::util::{Changed, IdSet, Lists};

/// How many hoisted instructions with the same key are compared with, which bounds the time for each. The key is the
/// newer of the first and last operands.
const MAX_COMPARED: usize = 32;

/// `origins` has the block that each hoisted instruction was first in.
#[inline(never)]
pub(super) fn remove(
    module: &mut Module,
    cfg: &Cfg,
    homes: &DefiningBlocks,
    origins: &FxHashMap<Value, Block>,
) -> Changed {
    // The hoisted instructions that the walk has passed, under their keys.
    let mut passed: Lists<Value, Value> = Lists::new(module.value_count());
    let (mut is_hoisted, mut is_landing) = (IdSet::new(module.value_count()), IdSet::new(module.block_count()));
    is_hoisted.extend(origins.keys().copied());
    is_landing.extend(origins.keys().filter_map(|&inst| homes.of(inst)));
    let (mut below_landing, mut changed) = (Subtree::EMPTY, false);
    for &block in cfg.preorder() {
        if !below_landing.contains(cfg.preorder_position(block)) {
            if !is_landing.contains(block) {
                continue;
            }
            below_landing = cfg.subtree(block);
        }
        module.retain_body(block, |module, inst| {
            let operands = module.stored_operands(inst);
            let (Some(&first), Some(&last)) = (operands.first(), operands.last()) else {
                return true;
            };
            let key = module.resolve(first).max(module.resolve(last));
            let is_same = |&earlier: &Value| {
                // Nothing writes to what it reads in the blocks that it has been lifted over.
                let is_lifted_over =
                    || cfg.position(block) < cfg.position(origins[&earlier]) && homes.of(earlier) != Some(block);
                module.are_alike(earlier, inst)
                    && homes.of(earlier).is_some_and(|home| cfg.dominates(home, block))
                    && (reads_nothing_that_changes(module, inst) || is_lifted_over())
            };
            if let Some(earlier) = passed.iter(key).take(MAX_COMPARED).find(is_same) {
                module.replace(inst, earlier);
                changed = true;
                return false;
            }
            if is_hoisted.contains(inst) {
                passed.push(key, inst);
            }
            true
        });
    }
    changed
}

fn reads_nothing_that_changes(module: &Module, inst: Value) -> bool {
    match module.op(inst).effect() {
        Effect::Pure | Effect::Guarded => true,
        Effect::Load => memory::access(module, inst).region == Region::Constant,
        _ => false,
    }
}
