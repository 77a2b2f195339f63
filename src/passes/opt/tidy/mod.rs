//! Tidies control flow: drops empty blocks and needless constructs, and fuses blocks that always run together.
//!
//! No jump is ever threaded past a merge block, and no code crosses the end of a loop or switch, so invocations
//! reconverge where they did.

mod constructs;
mod empty_blocks;
mod fuse;

use crate::analysis::{Cfg, Role};
use crate::diagnostics::Error;
use crate::edit::{jump, set_merge};
use crate::ir::{Block, Merge, Module, Op};
use crate::passes::{Pass, Progress, Unit};
use crate::util::IdMap;

pub(crate) const PASS: Pass = Pass::optimization(
    "tidy",
    "removes empty blocks and needless constructs, and fuses blocks",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut roles = IdMap::new(module.block_count());
    for &block in cfg.blocks() {
        roles[block] = cfg.role(block);
    }
    let mut tidy = Tidy {
        cfg,
        roles,
        has_dropped_condition: false,
    };
    // Inner constructs first, as removing them can make the outer ones needless.
    for &block in cfg.blocks().iter().rev().filter(|&&block| cfg.is_reachable(block)) {
        tidy.skip_empty_cases(module, block);
        tidy.dissolve_construct(module, block);
        tidy.skip_if_empty(module, block);
    }
    // From the front, so that a chain of blocks is copied once.
    for &block in cfg.blocks().iter().filter(|&&block| cfg.is_reachable(block)) {
        while tidy.fuse_with_next(module, block) {}
    }
    if tidy.has_dropped_condition {
        return Ok(Progress::Unfinished);
    }
    Ok(Progress::from(!cfg.is_current(module)))
}

/// Whether there is a switch, or an empty block that no construct needs. That is much quicker to see than to tidy.
pub(crate) fn may_find_more(unit: &mut Unit) -> bool {
    let (cfg, module) = (&*unit.cfg(), &unit.module);
    let is_needless = |&block: &Block| {
        let can_go = || match (cfg.role(block), module[block].preds()) {
            (Role::Plain, _) => true,
            (Role::ContinueOf(_), &[pred]) => cfg.role(pred) == Role::Plain && module.ending(pred) == Op::Branch,
            _ => false,
        };
        module.code(block).next().is_none()
            && module.ending(block) == Op::Branch
            && can_go()
            && module[block].merge() == Merge::None
    };
    !cfg.switches().is_empty() || cfg.blocks().iter().any(is_needless)
}

struct Tidy<'a> {
    /// From before the pass: the order of the blocks that remain still holds, but roles and nesting may not.
    cfg: &'a Cfg,
    roles: IdMap<Block, Role>,
    /// What only that branch used is now dead.
    has_dropped_condition: bool,
}

impl Tidy<'_> {
    /// Makes a plain branch of one whose ways all lead to `target`.
    fn drop_condition(&mut self, module: &mut Module, block: Block, target: Block) {
        let condition = module.condition(block);
        self.has_dropped_condition |= condition.is_some_and(|value| !module.op(value).is_constant());
        jump(module, block, target);
    }

    /// Changes the construct that a block heads, and the roles with it.
    fn set_construct(&mut self, module: &mut Module, header: Block, merge: Merge) {
        let old = module[header].merge();
        for named in old.block().into_iter().chain(old.continue_target()) {
            self.roles[named] = Role::Plain;
        }
        set_merge(module, header, merge);
        self.note_roles(module, header);
    }

    fn note_roles(&mut self, module: &Module, header: Block) {
        let merge = module[header].merge();
        if let Some(named) = merge.block() {
            self.roles[named] = Role::MergeOf(header);
        }
        if let Some(named) = merge.continue_target() {
            self.roles[named] = Role::ContinueOf(header);
        }
    }
}
