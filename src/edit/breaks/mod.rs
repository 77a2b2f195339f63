//! Takes apart switches that have only a default, and exist so that code can break from inside nested `if`s.
//!
//! Where only one path goes on past an `if` that breaks, all that follows moves onto that path, and the breaks become the
//! ends of arms. Where several go on, the breaks meet them with a flag, which is tested at once. That test is a break
//! from one level further out. The same invocations run each block together as before.

mod plan;
mod rewire;

use self::plan::Plan;
use self::rewire::Rewiring;
use super::prune;
use super::repair::{can_repair, repair_ssa};
use crate::analysis::{Cfg, DefiningBlocks, Role};
use crate::diagnostics::limits::MAX_CONSTRUCT_DEPTH;
use crate::ir::{Block, Module, Op};
use crate::util::Changed;

/// Which of the switches with only a default are to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Switches {
    /// Every one.
    All,
    /// Those that need a flag.
    Tangled,
}

/// Removes switches with only a default, except where pointers would have to pass through phis, or paths meet at a block
/// that is no merge. It may add variables.
pub fn remove_default_switches(module: &mut Module, cfg: &Cfg, wanted: Switches) -> Changed {
    if cfg.switches().is_empty() {
        return false;
    }
    let (mut defining_blocks, mut plans, mut to_repair) = (None, Vec::new(), Vec::new());
    for (func, blocks) in cfg.functions() {
        let is_default_only = |&block: &Block| module.ending(block) == Op::Switch && module[block].succs().len() == 1;
        if !blocks.iter().any(is_default_only) || blocks.iter().any(|&block| is_unmerged_join(module, cfg, block)) {
            continue;
        }
        let deepest = blocks.iter().map(|&block| cfg.depth(block)).max().unwrap_or(0);
        let (mut room, mut nest_end, mut is_repairable) = (0, 0, None);
        for switch in blocks.iter().copied().filter(is_default_only) {
            // Only switches that are inside one another add to each other's depth.
            if cfg.position(switch) >= nest_end {
                room = MAX_CONSTRUCT_DEPTH.saturating_sub(deepest);
                nest_end = cfg.position(switch) + cfg.construct_blocks(module, switch).len();
            }
            let plan = Plan::new(module, cfg, switch, &mut room);
            let Some(plan) = plan.filter(|plan| wanted == Switches::All || plan.needs_flag()) else {
                continue;
            };
            let defining_blocks = defining_blocks.get_or_insert_with(|| DefiningBlocks::new(module, cfg));
            if !plan.needs_repair(module, cfg)
                || *is_repairable.get_or_insert_with(|| can_repair(module, defining_blocks, blocks))
            {
                plans.push(plan);
            }
        }
        if is_repairable == Some(true) {
            to_repair.push(func);
        }
    }
    let Some(defining_blocks) = defining_blocks else {
        return false;
    };
    let mut rewiring = Rewiring::new(module, cfg, &defining_blocks);
    for plan in &plans {
        rewiring.remove_switch(module, plan);
    }
    if !to_repair.is_empty() {
        prune(module);
        repair_ssa(module, &Cfg::new(module, &to_repair));
    }
    !plans.is_empty()
}

/// Whether the arms of a selection meet at a block before its merge. SPIR-V allows that, though no front end writes it.
/// An `if` in one of those arms cannot be stretched over the block.
fn is_unmerged_join(module: &Module, cfg: &Cfg, block: Block) -> bool {
    let preds = module[block].preds();
    preds.len() > 1 + usize::from(module[block].merge().is_loop())
        && cfg.role(block) == Role::Plain
        && preds.iter().all(|&pred| module.ending(pred) != Op::Switch)
}
