//! Chooses inputs that lead to the blocks that seeded inputs have not reached.
//!
//! Each run suggests changes to its own inputs, one set for each target that a branch passed over. Following the latest
//! suggestions first lets the changes pile up, which is what gets through nested conditions. If too little has
//! run after that, steering goes back to the branches that have the most blocks behind them.

use std::collections::BTreeMap;

use super::machine::Observations;
use super::program::Program;
use super::world::{Inputs, Overrides, scramble};
use crate::ir::Block;
use crate::util::{IdMap, IdSet};

/// How many runs are aimed at one block before it is given up.
const MAX_ATTEMPTS: u8 = 5;

/// How many times in a row inputs are changed only to get past undefined behaviour.
const MAX_REPAIRS: u8 = 4;

/// Changes to the inputs of a run that may take it to a block.
pub struct Hint {
    pub target: Block,
    pub overrides: Overrides,
}

/// How far the runs have got in one module.
#[derive(Default)]
pub struct Frontier {
    pub reached: IdSet<Block>,
    attempts: IdMap<Block, u8>,
    /// The blocks on the way to the one that is being aimed at, which are wanted although they have run.
    route: IdSet<Block>,
}

impl Frontier {
    /// Whether hints for a block are still of use.
    pub fn wants(&self, block: Block) -> bool {
        (!self.reached.contains(block) || self.route.contains(block)) && self.attempts.get(block) < MAX_ATTEMPTS
    }
}

/// A run, and what it has suggested.
struct Lead {
    inputs: Inputs,
    /// Each with the module that it is for.
    hints: Vec<(usize, Hint)>,
    /// Inputs to run as they are, before any hint is followed.
    retry: Option<Inputs>,
    earlier_repairs: u8,
}

/// The shortest run that has come to a branch to a block, and has found inputs that bear on it.
struct Foothold {
    inputs: Inputs,
    steps: u64,
    /// How many blocks lie behind that branch.
    prize: usize,
    returns: usize,
}

#[derive(Default)]
pub struct Steering {
    pub frontiers: [Frontier; 2],
    reached_count: usize,
    leads: Vec<Lead>,
    /// By the module and the block that they lead up to.
    footholds: BTreeMap<(usize, Block), Foothold>,
    /// Whether to go back to those once all suggestions have been followed.
    is_persistent: bool,
    /// How many repairs in a row have led to the inputs that were given out last.
    repairs: u8,
    rounds: u64,
}

impl Steering {
    /// Drops what has been suggested, which holds for one entry point.
    pub fn start_entry(&mut self) {
        self.leads.clear();
        self.footholds.clear();
        self.is_persistent = false;
        self.repairs = 0;
    }

    /// How many blocks have run, in both modules together.
    pub fn reached_count(&self) -> usize {
        self.reached_count
    }

    /// Takes the blocks and the suggestions of a run that could be compared.
    pub fn add_run(&mut self, inputs: Inputs, programs: [&Program; 2], traces: [Observations; 2]) {
        let mut hints = Vec::new();
        let repairs = traces[0].repairs.clone();
        for (side, mut trace) in traces.into_iter().enumerate() {
            trace.hints.retain(|hint| !trace.blocks.contains(hint.target));
            for &block in &programs[side].blocks {
                let is_new = trace.blocks.contains(block) && self.frontiers[side].reached.insert(block);
                self.reached_count += usize::from(is_new);
            }
            for hint in &trace.hints {
                let known = self.footholds.get(&(side, hint.target));
                if known.is_none_or(|known| trace.steps <= known.steps) {
                    let foothold = Foothold {
                        inputs: inputs.clone(),
                        steps: trace.steps,
                        prize: programs[side].cfg.subtree(hint.target).block_count(),
                        returns: known.map_or(0, |known| known.returns),
                    };
                    self.footholds.insert((side, hint.target), foothold);
                }
            }
            hints.extend(trace.hints.into_iter().map(|hint| (side, hint)));
        }

        let retry = self.repaired(&inputs, repairs, inputs.is_narrow);
        self.leads.push(Lead {
            inputs,
            hints,
            retry,
            earlier_repairs: self.repairs,
        });
    }

    /// Takes the suggestions of a run that was too long, or had undefined behaviour.
    pub fn add_failure(&mut self, inputs: Inputs, repairs: Overrides) {
        let retry = self.repaired(&inputs, repairs, true);
        self.leads.push(Lead {
            inputs,
            hints: Vec::new(),
            retry,
            earlier_repairs: self.repairs,
        });
    }

    fn repaired(&self, inputs: &Inputs, repairs: Overrides, is_narrow: bool) -> Option<Inputs> {
        let mut repaired = Inputs {
            is_narrow,
            ..inputs.clone()
        };
        repaired.overrides.extend(repairs);
        (self.repairs < MAX_REPAIRS && repaired != *inputs).then_some(repaired)
    }

    /// From now on, makes other guesses for the blocks that were given up.
    pub fn persist(&mut self) {
        self.is_persistent = true;
    }

    /// Inputs that lead up to a block which has not run. Each gets its turn in proportion to what lies behind it.
    fn return_to_foothold(&mut self, programs: [&Program; 2]) -> Option<Inputs> {
        if !self.is_persistent {
            return None;
        }
        self.footholds
            .retain(|&(side, target), _| !self.frontiers[side].reached.contains(target));
        let (&(side, target), foothold) = self
            .footholds
            .iter_mut()
            .min_by_key(|(_, it)| ((it.returns + 1) << 16) / it.prize)?;
        foothold.returns += 1;
        for frontier in &mut self.frontiers {
            frontier.route = IdSet::default();
        }
        let frontier = &mut self.frontiers[side];
        for block in std::iter::successors(Some(target), |&block| programs[side].cfg.idom(block)) {
            frontier.route.insert(block);
            frontier.attempts.set(block, 0);
        }
        self.repairs = 0;
        let mut inputs = Inputs {
            round: self.rounds,
            is_narrow: foothold.inputs.is_narrow || foothold.returns != 2,
            ..foothold.inputs.clone()
        };
        // Some conditions hold only by luck, as that a ray hits a triangle. So later returns leave more to chance.
        if foothold.returns > 2 {
            let kept_quarters = self.rounds % 4;
            inputs.seed = inputs.seed.wrapping_add(foothold.returns as u64 % 2 * self.rounds);
            inputs
                .overrides
                .retain(|&key, _| scramble(key, self.rounds) % 4 < kept_quarters);
        }
        Some(inputs)
    }

    /// The inputs to try next, if any suggestion is left.
    pub fn next_inputs(&mut self, programs: [&Program; 2]) -> Option<Inputs> {
        self.rounds += 1;
        loop {
            let Some(lead) = self.leads.last_mut() else {
                return self.return_to_foothold(programs);
            };
            if let Some(retry) = lead.retry.take() {
                self.repairs = lead.earlier_repairs + 1;
                return Some(Inputs {
                    round: self.rounds,
                    ..retry
                });
            }
            lead.hints
                .retain(|(side, hint)| self.frontiers[*side].wants(hint.target));
            if !lead.hints.is_empty() {
                self.repairs = 0;
                let mut inputs = Inputs {
                    round: self.rounds,
                    ..lead.inputs.clone()
                };
                inputs
                    .overrides
                    .extend(take_hints(&mut lead.hints, &mut self.frontiers));
                return Some(inputs);
            }
            self.leads.pop();
        }
    }
}

/// Joins the hints whose targets have been tried least, since a large shader has too many for a run each.
fn take_hints(hints: &mut Vec<(usize, Hint)>, frontiers: &mut [Frontier; 2]) -> Overrides {
    let fewest = hints
        .iter()
        .map(|(side, hint)| frontiers[*side].attempts.get(hint.target))
        .min()
        .unwrap_or(0);
    // One hint can turn the run away from the branches of the others, so those that have failed go in smaller groups.
    let mut room = hints.len().div_ceil(1 << (2 * fewest));
    let mut changes = Overrides::default();
    for position in (0..hints.len()).rev() {
        let (side, hint) = &hints[position];
        let attempts = &mut frontiers[*side].attempts;
        let conflicts = hint.overrides.keys().any(|key| changes.contains_key(key));
        if room > 0 && !conflicts && attempts.get(hint.target) == fewest {
            attempts.set(hint.target, fewest + 1);
            changes.extend(hints.remove(position).1.overrides);
            room -= 1;
        }
    }
    changes
}
