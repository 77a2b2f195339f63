//! Unrolls loops with a known trip count: those that ask for it, and those that it makes no larger.
//!
//! Copies are peeled off the front until the exit is sure to be taken. The original blocks are that last trip, so the
//! code after the loop keeps using the values that it did. A loop that never goes round becomes a switch.

mod invariants;
mod nests;
mod trip_count;

use spirv::LoopControl;

use self::trip_count::{Induction, MAX_TRIPS};
use crate::analysis::Cfg;
use crate::diagnostics::Error;
use crate::edit::{Cloner, detach_loop, disconnect, jump, loop_to_switch, set_merge};
use crate::fold::FloatRules;
use crate::ir::{Block, Merge, Module, Op, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::util::IdMap;

pub(crate) const PASS: Pass = Pass::optimization("unroll", "unrolls loops whose trip count is known", |unit| {
    run(unit, false)
});

/// The same pass, for when every loop that is marked `Unroll` has to go, whatever is inside it.
pub(crate) const AS_MARKED: Pass = Pass {
    run: |unit| run(unit, true),
    ..PASS
};

/// The instructions of a loop that are not its work: labels, branches and the merge of a header, body and continue.
const LOOP_OVERHEAD: usize = 7;

/// Counting that fails is charged against the limit on trips. This many are counted however much has failed.
const ALWAYS_COUNTED_TRIPS: usize = 64;

fn run(unit: &mut Unit, is_required: bool) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut limits = Limits {
        growth_budget: &mut unit.growth_budget,
        failed_trips: &mut unit.failed_trips,
        floats: unit.floats,
        is_required,
        follows_hints: !unit.options.optimize_size || unit.options.control_flow.unroll_marked,
    };
    let mut unroller = Unroller::default();
    // Inner loops first, so that an outer one is judged and copied as it will be.
    for &header in cfg.blocks().iter().rev() {
        if let Merge::Loop {
            merge, continue_target, ..
        } = module[header].merge()
            && let Some(latch) = cfg.latch(module, header)
        {
            let control = module.loop_control(header);
            unroller.try_loop(
                module,
                cfg,
                &mut limits,
                Loop {
                    header,
                    merge,
                    continue_target,
                    latch,
                    control,
                },
            );
        }
    }
    Ok(Progress::from(!cfg.is_current(module)))
}

/// What the caller allows.
struct Limits<'a> {
    growth_budget: &'a mut usize,
    failed_trips: &'a mut usize,
    floats: FloatRules,
    follows_hints: bool,
    is_required: bool,
}

#[derive(Clone, Copy)]
struct Loop {
    header: Block,
    merge: Block,
    continue_target: Block,
    latch: Block,
    control: LoopControl,
}

#[derive(Default)]
struct Unroller {
    cloner: Cloner,
    /// The blocks of the loop at hand, and for each block the header of the last loop that it was found in.
    region: Vec<Block>,
    found_in: IdMap<Block, Option<Block>>,
    /// The headers of the constructs in which an edit has been made that `Cfg` does not know of.
    is_edited: IdMap<Block, bool>,
}

impl Unroller {
    fn try_loop(&mut self, module: &mut Module, cfg: &Cfg, limits: &mut Limits, looped: Loop) {
        let Loop {
            header,
            merge,
            continue_target,
            latch,
            control,
        } = looped;
        let is_top_level = |block: Block| {
            block == header || (cfg.parent(block) == Some(header) && module[block].merge() == Merge::None)
        };
        // Without its loop, a `continue` from inside another construct would have nowhere legal to go.
        let continues_plainly = match module[continue_target].preds()[..] {
            [] => true,
            [only] => module.ending(only) == Op::Branch || module[only].succs().contains(&merge),
            _ => false,
        };
        let runs_once = !cfg.is_reachable(latch) || always_exits(module, latch, merge);
        let was_edited = self.is_edited.get(header);
        let is_done = match module[merge].preds()[..] {
            _ if !continues_plainly || !module[continue_target].preds().iter().all(|&pred| is_top_level(pred)) => false,
            _ if runs_once => !was_edited && loop_to_switch(module, cfg, header, latch),
            [exit] if is_top_level(exit) && !control.contains(LoopControl::DONT_UNROLL) => {
                self.try_unroll(module, limits, looped, exit)
            }
            _ => false,
        };
        if let Some(outer) = cfg.outer_loop(header).filter(|_| is_done || was_edited) {
            self.is_edited.set(outer, true);
        }
    }

    fn try_unroll(&mut self, module: &mut Module, limits: &mut Limits, looped: Loop, exit: Block) -> bool {
        let Some(induction) = Induction::find(module, looped.header, looped.latch, exit) else {
            return false;
        };
        self.collect_region(module, looped);
        let size: usize = self.region.iter().map(|&block| module.block_size(block)).sum();
        let repeated = size - invariants::count(module, &self.region);
        let work = repeated.saturating_sub(LOOP_OVERHEAD + induction.len()).max(1);
        // Around a loop that would stay, the hint is left for the driver.
        let unrolls_fully = || nests::all_unroll_after(module, &self.region[1..], &induction);
        let is_asked = looped.control.contains(LoopControl::UNROLL)
            && (limits.is_required || (limits.follows_hints && unrolls_fully()));
        let worthwhile = if is_asked {
            MAX_TRIPS.saturating_sub(*limits.failed_trips).max(ALWAYS_COUNTED_TRIPS)
        } else {
            repeated / work
        };
        let most = worthwhile.min(*limits.growth_budget / size);
        let exits_when = module[exit].succs()[0] == looped.merge;
        let Some(full_trips) = induction.trips(module, limits.floats, exits_when, most) else {
            *limits.failed_trips += most;
            return false;
        };
        // A loop that tests at the bottom does its work once more than it goes round.
        if !is_asked && exit == looped.latch && full_trips == worthwhile {
            return false;
        }
        *limits.growth_budget -= full_trips * size;
        self.unroll(module, looped, exit, full_trips);
        true
    }

    /// Finds the blocks by walking, as inner loops may have been unrolled.
    fn collect_region(&mut self, module: &Module, looped: Loop) {
        self.region.clear();
        self.region.push(looped.header);
        self.found_in.set(looped.header, Some(looped.header));
        let mut visited = 0;
        while let Some(&block) = self.region.get(visited) {
            let data = &module[block];
            for next in data
                .succs()
                .iter()
                .copied()
                .chain(data.merge().block())
                .chain(data.merge().continue_target())
            {
                if next != looped.merge && self.found_in.get(next) != Some(looped.header) {
                    self.found_in.set(next, Some(looped.header));
                    self.region.push(next);
                }
            }
            visited += 1;
        }
    }

    fn unroll(&mut self, module: &mut Module, looped: Loop, exit: Block, full_trips: usize) {
        let Loop { merge, latch, .. } = looped;
        let header = detach_loop(module, looped.header, latch);
        let exit = if exit == looped.header { header } else { exit };
        self.region[0] = header;
        set_merge(module, header, Merge::None);
        let onward = module[exit].succs()[usize::from(module[exit].succs()[0] == merge)];
        let phis = std::mem::take(&mut module[header].phis);
        let mut values: Vec<Value> = phis.iter().map(|&phi| module.operand(phi, 0)).collect();
        let mut previous = looped.header;
        for _ in 0..full_trips {
            self.cloner.reset();
            for (&phi, &value) in phis.iter().zip(&values) {
                self.cloner.substitute(phi, value);
            }
            self.cloner.clone_region(module, &self.region);
            jump(module, self.cloner.block(exit), self.cloner.block(onward));
            disconnect(module, self.cloner.block(latch));
            jump(module, previous, self.cloner.block(header));
            previous = self.cloner.block(latch);
            for (&phi, value) in phis.iter().zip(&mut values) {
                *value = self.cloner.value(module.operand(phi, 1));
            }
        }
        jump(module, previous, header);
        jump(module, exit, merge);
        if exit != latch {
            disconnect(module, latch);
        }
        for (phi, value) in phis.into_iter().zip(values) {
            if !module.forward(phi, value) {
                module[header].body.insert(0, phi);
            }
        }
    }
}

fn always_exits(module: &Module, latch: Block, merge: Block) -> bool {
    let truth = module
        .condition(latch)
        .and_then(|condition| module.constant_int(condition));
    truth.is_some_and(|truth| module[latch].succs()[usize::from(truth == 0)] == merge)
}
