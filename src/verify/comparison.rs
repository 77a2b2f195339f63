//! Decides which runs to make, and what they add up to.

use super::layout::{LayoutCache, MAX_CELLS};
use super::machine::Observations;
use super::program::Program;
use super::relay::{Batch, Relay};
use super::steering::Steering;
use super::trial::{Failure, Trial};
use super::world::{Dictionary, Inputs, SpecConstants};
use super::{Coverage, Reason, Report, Settings, Verdict, coverage, declarations};
use crate::diagnostics::{Difference, Error};
use crate::ir::{Block, EntryPoint};
use crate::spv::decode_text;

/// How many rounds of seeded, steered and long runs an entry point gets while too little has run for a verdict.
const MAX_ROUNDS: usize = 40;

/// How many of them in a row may reach no new block.
const MAX_BARREN_ROUNDS: usize = 12;

/// How many rounds in a row make long runs that reach no new block. Many brief runs then have a better chance.
const MAX_BARREN_LONG_ROUNDS: usize = 3;

/// How many times the step limit may have been spent when another entry point is begun.
const MODULE_BUDGET: u64 = 64;

/// A run is first tried with the step limit divided by this.
const BRIEF_RUNS: u64 = 16;

pub struct Comparison<'a> {
    programs: [&'a Program; 2],
    settings: &'a Settings,
    dictionary: Dictionary,
    spec_constants: SpecConstants,
    layouts: [LayoutCache<'a>; 2],
    steering: Steering,
    runs: usize,
    values: usize,
    steps: u64,
    /// Why the most recent run that was left out for undefined behaviour was, and how many have been.
    undefined: Option<(&'static str, usize)>,
    /// The inputs that have shown a difference.
    pub witness: Option<Inputs>,
    /// What the runs have handed to the next stage, where a pipeline is followed.
    pub batches: Vec<Batch>,
}

/// What the runs of one entry point have come to.
struct Tally<'a> {
    entries: [&'a EntryPoint; 2],
    relay: Relay<'a>,
    runs: usize,
    values: usize,
    void: Option<Reason>,
    doubt: Option<Reason>,
    /// The inputs that make long loops, which wait until the others have had their turn.
    postponed: Vec<Inputs>,
}

impl<'a> Comparison<'a> {
    pub fn new(programs: [&'a Program; 2], settings: &'a Settings) -> Result<Self, Error> {
        Ok(Self {
            programs,
            settings,
            dictionary: Dictionary::new(programs[0]),
            spec_constants: SpecConstants::new(programs.map(|program| &program.module), &settings.specialization)?,
            layouts: programs.map(LayoutCache::new),
            steering: Steering::default(),
            runs: 0,
            values: 0,
            steps: 0,
            undefined: None,
            witness: None,
            batches: Vec::new(),
        })
    }

    /// Compares each entry point: on the inputs that are given, or else on those that it chooses.
    pub fn run(&mut self, given: Option<&Inputs>) -> Report {
        let entries = &self.programs[0].module.preamble.entry_points;
        let mut doubt = entries.is_empty().then_some(Reason::NothingWritten);
        for entry in entries {
            match self.compare_entry(entry, given, Relay::default()) {
                Ok(reason) => doubt = reason.or(doubt),
                Err(difference) => return self.report(Verdict::Different(difference)),
            }
        }
        self.conclude(doubt)
    }

    /// The report on runs that have shown no difference.
    pub fn conclude(&self, doubt: Option<Reason>) -> Report {
        let mut report = self.report(doubt.map_or(Verdict::Same, Verdict::Inconclusive));
        if report.verdict == Verdict::Same && !self.suffices(report.coverage) {
            let cause = self.undefined.filter(|&(_, count)| count > self.runs);
            report.verdict = Verdict::Inconclusive(Reason::FewBlocks(cause.map(|(cause, _)| cause)));
        }
        report
    }

    fn report(&self, verdict: Verdict) -> Report {
        Report {
            verdict,
            runs: self.runs,
            values: self.values,
            coverage: self.coverage(),
        }
    }

    fn coverage(&self) -> [Coverage; 2] {
        [0, 1].map(|side| {
            let (program, reached) = (self.programs[side], &self.steering.frontiers[side].reached);
            coverage::measure(program, reached, |constant| {
                self.spec_constants.key(&program.module, constant).is_some()
            })
        })
    }

    fn suffices(&self, coverage: [Coverage; 2]) -> bool {
        let percent = usize::from(self.settings.min_coverage);
        coverage.iter().all(|side| side.reached * 100 >= side.total * percent)
    }

    /// Gives the reason why the entry point cannot be called the same, if there is one.
    pub fn compare_entry(
        &mut self,
        entry: &'a EntryPoint,
        given: Option<&Inputs>,
        relay: Relay,
    ) -> Result<Option<Reason>, Difference> {
        let entries = self.match_entry(entry, relay)?;
        if self.steps > self.settings.step_limit.saturating_mul(MODULE_BUDGET) {
            return Ok(Some(Reason::StepLimit));
        }
        let mut tally = Tally {
            entries,
            relay,
            runs: 0,
            values: 0,
            void: None,
            doubt: None,
            postponed: Vec::new(),
        };
        match given {
            Some(inputs) => self.try_inputs(&mut tally, inputs.clone(), self.settings.step_limit)?,
            None => self.explore(&mut tally)?,
        }
        if tally.doubt.is_some() || tally.values > 0 {
            return Ok(tally.doubt);
        }
        // What went wrong on some seeds does not explain why others wrote nothing, unless they were cut short.
        let void = tally
            .void
            .filter(|reason| tally.runs == 0 || *reason == Reason::StepLimit);
        Ok(Some(void.unwrap_or(Reason::NothingWritten)))
    }

    /// Finds the entry point in the second module, which must declare the same.
    fn match_entry(&self, entry: &'a EntryPoint, relay: Relay) -> Result<[&'a EntryPoint; 2], Difference> {
        let differs = |(output, values)| Difference {
            entry_point: decode_text(&entry.name),
            seed: self.settings.seeds.start,
            is_steered: false,
            subgroup_size: None,
            output,
            values,
        };
        let mut others = self.programs[1].module.preamble.entry_points.iter();
        let Some(other) = others.find(|other| other.model == entry.model && other.name == entry.name) else {
            return Err(differs((
                "the entry point".into(),
                [format!("{:?}", entry.model), "absent".into()],
            )));
        };
        match declarations::difference(self.programs, [entry, other], self.settings, relay) {
            Some(found) => Err(differs(found)),
            None => Ok([entry, other]),
        }
    }

    fn explore(&mut self, tally: &mut Tally) -> Result<(), Difference> {
        let (mut seeds, full) = (self.settings.seeds.clone(), self.settings.step_limit);
        let steered_runs = seeds
            .end
            .saturating_sub(seeds.start)
            .saturating_mul(self.settings.steered_runs);
        let programs = self.programs;
        self.steering.start_entry();
        let (mut last_fruitful_round, mut last_fruitful_long_round) = (0, 0);
        for round in 0..MAX_ROUNDS {
            let reached = self.steering.reached_count();
            let mut steered = 0..steered_runs;
            let step_limit = full / BRIEF_RUNS;
            self.spend(tally, step_limit, |_| seeds.next().map(Inputs::seeded))?;
            self.spend(tally, step_limit, |steering| {
                steered.next().and_then(|_| steering.next_inputs(programs))
            })?;
            let is_long_due =
                round - last_fruitful_long_round <= MAX_BARREN_LONG_ROUNDS && (round > 0 || tally.values == 0);
            if is_long_due && !self.is_settled(tally) {
                let reached = self.steering.reached_count();
                // Narrow runs have been postponed last, and are the likeliest to end.
                let mut postponed = std::mem::take(&mut tally.postponed);
                self.spend(tally, full, |_| postponed.pop())?;
                tally.postponed = postponed;
                self.spend(tally, full, |steering| {
                    steered.next().and_then(|_| steering.next_inputs(programs))
                })?;
                if self.steering.reached_count() > reached {
                    last_fruitful_long_round = round;
                }
            }
            if self.steering.reached_count() > reached {
                last_fruitful_round = round;
            }
            if self.is_settled(tally) || round - last_fruitful_round == MAX_BARREN_ROUNDS {
                break;
            }
            self.steering.persist();
        }
        Ok(())
    }

    /// Whether enough has run for a verdict.
    fn is_settled(&self, tally: &Tally) -> bool {
        tally.doubt.is_some() || (tally.values > 0 && self.suffices(self.coverage()))
    }

    /// Makes runs until `next` has no more inputs, or they have taken as many steps as one may.
    fn spend(
        &mut self,
        tally: &mut Tally,
        step_limit: u64,
        mut next: impl FnMut(&mut Steering) -> Option<Inputs>,
    ) -> Result<(), Difference> {
        let end = self.steps.saturating_add(self.settings.step_limit);
        while self.steps <= end
            && let Some(inputs) = next(&mut self.steering)
        {
            self.try_inputs(tally, inputs, step_limit)?;
        }
        Ok(())
    }

    fn try_inputs(&mut self, tally: &mut Tally, inputs: Inputs, step_limit: u64) -> Result<(), Difference> {
        let trial = Trial {
            programs: self.programs,
            entries: tally.entries,
            settings: self.settings,
            dictionary: &self.dictionary,
            spec_constants: &self.spec_constants,
            frontiers: &self.steering.frontiers,
            inputs: &inputs,
            relay: tally.relay,
            step_limit,
        };
        let mut traces = self
            .programs
            .map(|program| Observations::new(program.module.block_count()));
        let outcome = trial.run(&mut self.layouts, &mut traces);
        let set_up = match outcome {
            Err(Failure::Void(Reason::TooLarge) | Failure::Doubt(Reason::TooLarge)) => MAX_CELLS / 8,
            _ => self.programs[0].module.value_count() as u64,
        };
        self.steps = self
            .steps
            .saturating_add(traces[0].steps.max(traces[1].steps))
            .saturating_add(set_up);
        match outcome {
            Ok(agreed) => {
                (self.runs, self.values) = (self.runs + 1, self.values + agreed);
                (tally.runs, tally.values) = (tally.runs + 1, tally.values + agreed);
                if tally.relay.reader.is_some() {
                    self.keep_batch(&inputs, &mut traces);
                }
                self.steering.add_run(inputs, self.programs, traces);
            }
            Err(Failure::Void(reason)) => {
                self.count_void(tally, reason, &inputs, step_limit);
                self.steering
                    .add_failure(inputs, std::mem::take(&mut traces[0].repairs));
            }
            Err(Failure::Doubt(reason)) => {
                tally.doubt.get_or_insert(reason);
            }
            Err(Failure::Differs(difference)) => {
                self.runs += 1;
                self.witness = Some(inputs.clone());
                self.steering.add_run(inputs, self.programs, traces);
                return Err(difference);
            }
        }
        Ok(())
    }

    /// The next stage has only so many runs. Those that have reached new blocks get their turn first.
    fn keep_batch(&mut self, inputs: &Inputs, traces: &mut [Observations; 2]) {
        let is_new =
            |&block: &Block| traces[0].blocks.contains(block) && !self.steering.frontiers[0].reached.contains(block);
        let position = if self.programs[0].blocks.iter().any(is_new) {
            0
        } else if inputs.round == 0 {
            self.batches.len()
        } else {
            return;
        };
        let emitted = traces.each_mut().map(|trace| std::mem::take(&mut trace.emitted));
        self.batches
            .insert(position, Batch::new(emitted, self.settings.fast_math));
    }

    fn count_void(&mut self, tally: &mut Tally, reason: Reason, inputs: &Inputs, step_limit: u64) {
        match reason {
            Reason::StepLimit => {
                tally.void = Some(Reason::StepLimit);
                if step_limit < self.settings.step_limit {
                    tally.postponed.push(inputs.clone());
                }
            }
            Reason::UndefinedBehaviour(cause) => {
                self.undefined = Some((cause, self.undefined.map_or(1, |(_, count)| count + 1)));
            }
            _ => {}
        }
        tally.void.get_or_insert(reason);
    }
}
