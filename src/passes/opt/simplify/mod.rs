//! One walk of the dominator tree that folds, numbers values, forwards memory and folds branches.
//!
//! Operands are simplified before their users, and an edge is removed as soon as it is known to be dead, so one sweep
//! carries a constant through any length of straight-line code, branches and phis.

mod branches;
mod dominance;
mod early_reads;
mod memory;
mod numbering;
mod phis;
mod siblings;

use self::branches::Conditions;
use self::dominance::Dominance;
use self::memory::{Contents, MemoryState};
use self::numbering::{Numbering, ReuseScope};
use crate::analysis::Cfg;
use crate::analysis::memory::{Region, access, has_known_indices, writes};
use crate::diagnostics::Error;
use crate::edit::disconnect;
use crate::fold::{FloatRules, Folded, fold};
use crate::ir::{Block, Effect, Module, Op, Operands, Traits, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "simplify",
    "folds constants and branches, applies rules, and reuses values and loads",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut sweep = Sweep {
        cfg,
        floats: unit.floats,
        dominance: Dominance::new(cfg),
        numbering: Numbering::new(module, cfg),
        memory: MemoryState::new(module, cfg),
        conditions: Conditions::new(module),
        changed: false,
    };
    for &block in cfg.preorder().iter().filter(|&&block| cfg.is_reachable(block)) {
        if is_entered(module, cfg, block) {
            sweep.block(module, block);
        } else {
            disconnect(module, block);
        }
    }
    // Only now are the values on back edges known.
    let (has_lost_edges, mut has_late_replacements) = (module.needs_pruning(), false);
    for &block in cfg.blocks() {
        let may_have_changed = || has_lost_edges || cfg.latch(module, block).is_some();
        if !module[block].phis.is_empty() && is_entered(module, cfg, block) && may_have_changed() {
            has_late_replacements |= phis::remove_trivial(module, cfg, &sweep.numbering, block);
        }
    }
    let has_missed_values = sweep.numbering.has_near_miss || !sweep.dominance.is_complete();
    sweep.numbering.finish(module);
    if has_late_replacements || has_missed_values {
        // The walk had already passed the users of late replacements, which may now fold further.
        return Ok(Progress::Unfinished);
    }
    Ok(Progress::from(sweep.changed || !cfg.is_current(module)))
}

/// Whether the branches that have been folded so far leave a way into a block.
fn is_entered(module: &Module, cfg: &Cfg, block: Block) -> bool {
    module[block].preds().iter().any(|&pred| !cfg.is_back_edge(pred, block)) || cfg.idom(block).is_none()
}

struct Sweep<'a> {
    cfg: &'a Cfg,
    floats: FloatRules,
    dominance: Dominance<'a>,
    numbering: Numbering<'a>,
    memory: MemoryState,
    conditions: Conditions,
    changed: bool,
}

impl Sweep<'_> {
    #[inline(never)]
    fn block(&mut self, module: &mut Module, block: Block) {
        if module.needs_pruning() {
            self.dominance.enter(module, block);
        }
        self.memory.enter(module, self.cfg, block);
        self.conditions.enter(module, &self.dominance, block);
        if !module[block].phis.is_empty() {
            self.changed |= phis::remove_trivial(module, self.cfg, &self.numbering, block);
            self.changed |= phis::merge_equal(module, &mut self.numbering, &self.dominance, block);
        }
        // Before the negation of a comparison is folded into a second comparison.
        self.changed |= Conditions::skip_negation(module, block);
        let length = module[block].body.len();
        module.retain_body(block, |module, inst| self.inst(module, block, inst));
        self.changed |= module[block].body.len() != length;
        self.memory.leave(block);
        if self.conditions.decides_selects() {
            self.changed |= self
                .conditions
                .see_through_back_edge(module, self.cfg, &self.dominance, block);
        }
        self.changed |= self
            .conditions
            .simplify_ending(module, self.cfg, &self.dominance, block);
    }

    /// Says whether the instruction stays.
    #[inline(always)]
    fn inst(&mut self, module: &mut Module, block: Block, inst: Value) -> bool {
        module.resolve_operands(inst);
        if self.conditions.decides_selects() {
            for index in 0..module.operand_count(inst) {
                self.changed |= self
                    .conditions
                    .see_through_select(module, &self.dominance, block, inst, index);
            }
        }
        self.numbering.place(inst, block);
        let same = match module.op(inst).effect() {
            Effect::Pure
                if module.op(inst) == Op::Select
                    && phis::absorb_select(module, self.cfg, &mut self.numbering, &self.dominance, inst) =>
            {
                return false;
            }
            Effect::Pure | Effect::Guarded => self.pure(module, block, inst),
            Effect::Load => self.load(module, block, inst),
            Effect::Store => {
                return self
                    .memory
                    .store(module, inst, |load| self.numbering.version_read(load));
            }
            Effect::Derivative => self
                .numbering
                .find_or_add(module, &self.dominance, inst, 0, ReuseScope::Enclosing),
            // The version of this region moves on at a demote, which changes who takes part.
            Effect::Subgroup => self.numbering.find_or_add(
                module,
                &self.dominance,
                inst,
                self.memory.version(Region::Other),
                ReuseScope::Block,
            ),
            effect @ (Effect::ImageRead | Effect::ImplicitSample | Effect::QueryRead) => {
                let access = access(module, inst);
                let scope = if effect == Effect::ImplicitSample {
                    ReuseScope::Enclosing
                } else {
                    ReuseScope::Dominating
                };
                let version = self.memory.version(access.region);
                access
                    .is_plain
                    .then(|| {
                        self.numbering
                            .find_or_add(module, &self.dominance, inst, version, scope)
                    })
                    .flatten()
            }
            _ => {
                self.memory.clobber(writes(module, inst));
                None
            }
        };
        same.is_none_or(|same| !module.forward(inst, same))
    }

    #[inline(always)]
    fn pure(&mut self, module: &mut Module, block: Block, inst: Value) -> Option<Value> {
        if matches!(
            module.op(inst),
            Op::Select | Op::LogicalAnd | Op::LogicalOr | Op::LogicalNot
        ) {
            self.conditions.substitute_known(module, &self.dominance, block, inst);
        }
        if siblings::is_candidate(module, inst) {
            let find = |module: &Module, sibling| self.numbering.find(module, &self.dominance, sibling, block);
            self.changed |= siblings::derive(module, inst, find);
        }
        match fold(module, self.floats, inst) {
            Some(Folded::Into(same)) if module.can_forward(inst, same) => return Some(same),
            Some(Folded::Into(same)) => {
                module.forward(inst, same);
            }
            Some(Folded::Rewritten) => self.changed = true,
            None => {}
        }
        if module.op(inst) == Op::Select {
            self.conditions.note_select(module, inst);
        }
        self.numbering
            .find_or_add(module, &self.dominance, inst, 0, ReuseScope::Dominating)
    }

    #[inline(never)]
    fn load(&mut self, module: &mut Module, block: Block, load: Value) -> Option<Value> {
        let (access, pointer) = (access(module, load), module.operand(load, 0));
        if !access.is_plain {
            return None;
        }
        // Such a conversion may be used only by stores.
        let has_rounding_mode =
            |value| module.op(value) == Op::FConvert && module.traits(value).contains(Traits::OTHER);
        match self.memory.look_up(module, access.region, pointer) {
            Contents::Stored(value) => Some(value).filter(|&value| !has_rounding_mode(value)),
            Contents::PartOf(whole, _)
                if !has_rounding_mode(whole)
                    && module.is_plain_data(module.ty(whole))
                    && has_known_indices(module, pointer) =>
            {
                let mut operands: Operands = module.operands(pointer).collect();
                module.spell_as_literals(&mut operands[1..]);
                operands[0] = whole;
                module.rewrite(load, Op::CompositeExtract, &operands);
                self.changed = true;
                self.pure(module, block, load)
            }
            Contents::PartOf(_, version) | Contents::Since(version) => {
                self.numbering
                    .find_or_add(module, &self.dominance, load, version, ReuseScope::Dominating)
            }
        }
    }
}
