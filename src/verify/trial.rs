//! One run of both modules, on one seed.

use rustc_hash::FxHashSet;
use spirv::ExecutionMode;

use super::layout::{Layout, LayoutCache};
use super::machine::{Hazard, Launch, Observations, Run, Views, evaluated_modes};
use super::program::{Program, Uses};
use super::refinement::{Mismatch, Refinement};
use super::relay::Relay;
use super::steering::Frontier;
use super::values::Floats;
use super::world::{Dictionary, Inputs, Numbers, SpecConstants, World};
use super::{Reason, Settings, Stop};
use crate::diagnostics::Difference;
use crate::ir::EntryPoint;
use crate::spv::decode_text;

/// How many times more steps the second module may take than the first, on top of the limit.
const SLOWDOWN: u64 = 4;

/// How many ways of rounding are tried to see what is unstable under fast math.
const JITTERS: u64 = 6;

/// How many are tried before a difference is believed: as many as `JITTERED_STEPS` pay for, within these bounds. Noise
/// that is hashed from the bits of a float needs many, as most of its values may lead to the same result.
const MIN_JITTERS_OF_A_DIFFERENCE: u64 = 80;
const MAX_JITTERS_OF_A_DIFFERENCE: u64 = 1024;
const JITTERED_STEPS: u64 = 4_000_000;

pub struct Trial<'a> {
    pub programs: [&'a Program; 2],
    pub entries: [&'a EntryPoint; 2],
    pub settings: &'a Settings,
    pub dictionary: &'a Dictionary,
    pub spec_constants: &'a SpecConstants,
    pub frontiers: &'a [Frontier; 2],
    pub inputs: &'a Inputs,
    pub relay: Relay<'a>,
    /// The limit for the first module.
    pub step_limit: u64,
}

/// Why a trial has not shown the modules to be the same.
pub enum Failure {
    /// The seed is of no use, though another may be.
    Void(Reason),
    /// Whatever other seeds show, the modules cannot be called the same.
    Doubt(Reason),
    Differs(Difference),
}

impl Trial<'_> {
    /// Fills in both traces, and says how many values agree.
    pub fn run(&self, layouts: &mut [LayoutCache; 2], traces: &mut [Observations; 2]) -> Result<usize, Failure> {
        let ([first_layouts, second_layouts], [first, second]) = (layouts, traces);
        let Self {
            programs,
            entries,
            settings,
            ..
        } = *self;
        let Some(size) = settings.subgroup_size(self.inputs) else {
            return Err(Failure::Doubt(Reason::Unsupported("no possible subgroup size".into())));
        };
        let numbers = Numbers::new(self.inputs, self.dictionary, settings.fast_math);
        let world = &mut World::new(numbers, settings, programs[0], self.spec_constants);
        let layout = first_layouts.get(entries[0].model, size, world).map_err(first_stops)?;
        let uses = programs[0].uses | programs[1].uses;
        let launch = &Launch::new(layout, entries[0], uses, size, &world.numbers).map_err(first_stops)?;
        let original = self.prepare(0, layout, launch);
        original
            .execute(world, first)
            .and_then(|()| check_original(first))
            .map_err(first_stops)?;

        let other_layout = second_layouts
            .get(entries[1].model, size, world)
            .map_err(|stop| self.second_stops(stop))?;
        self.check_modes([layout, other_layout], launch)?;
        let other = Run {
            // If the first module has kept its relaxed integers within 16 bits, the second must too.
            refuses_wide_constants: !first.hazards.contains(&Hazard::WideOperand) && !first.is_partly_undefined(),
            step_limit: settings.step_limit.saturating_add(first.steps.saturating_mul(SLOWDOWN)),
            ..self.prepare(1, other_layout, launch)
        };
        // A lowered module computes every view, and the first module has been run for only one.
        let is_lowered = other.views.is_some_and(|views| views.is_lowered);
        let outcome = match other
            .execute(world, second)
            .and_then(|()| check_behaviour(first, second))
        {
            Err(stop @ Stop::Undefined(_)) if is_lowered => Err(first_stops(stop)),
            Err(stop @ Stop::Undefined(_)) if settings.fast_math && has_unstable_behaviour(original, first, world) => {
                Err(first_stops(stop))
            }
            Err(stop) => Err(self.second_stops(stop)),
            Ok(()) => self.compare_traces(original, [first, second], world, is_lowered),
        };
        outcome.map_err(|failure| self.explain(failure, first, second))
    }

    fn prepare<'r>(&'r self, side: usize, layout: &'r Layout<'r>, launch: &'r Launch) -> Run<'r> {
        let modules = self.programs.map(|program| &program.module);
        let views = Views::plan(self.settings, modules, self.entries[0].model, self.inputs.seed);
        Run {
            program: self.programs[side],
            entry: self.entries[side],
            layout,
            launch,
            floats: self.floats(side, layout),
            refuses_wide_constants: false,
            views: views.map(|views| views[side]),
            relay: Relay { side, ..self.relay },
            frontier: Some(&self.frontiers[side]),
            step_limit: self.step_limit,
        }
    }

    fn compare_traces(
        &self,
        original: Run,
        [first, second]: [&mut Observations; 2],
        world: &mut World,
        is_lowered: bool,
    ) -> Result<usize, Failure> {
        let mut refinement = Refinement::check(first, second, world, self.settings.fast_math);
        if self.settings.fast_math {
            drop_unstable(&mut refinement.mismatches, original, first, world).map_err(first_stops)?;
        }
        let found = match refinement.mismatches.first() {
            Some(mismatch) => Some(mismatch.describe(world)),
            None if is_lowered || first.is_partly_undefined() => None,
            None => first.footprint.difference(&second.footprint, world),
        };
        if found.is_some() && self.settings.fast_math && has_unstable_footprint(original, first, world)? {
            return Ok(0);
        }
        found.map_or(
            Ok(refinement.values + first.emitted.scalar_count()),
            |(output, values)| Err(self.differs(output, values)),
        )
    }

    /// Puts a difference down to its likely cause. It proves nothing where the order of accesses has been left open.
    fn explain(&self, failure: Failure, first: &Observations, second: &Observations) -> Failure {
        if !matches!(failure, Failure::Differs(_)) {
            failure
        } else if first.has_unordered_atomics || second.has_unordered_atomics {
            Failure::Doubt(Reason::OrderOfAtomics)
        } else if first.hazards.contains(&Hazard::MissingMemoryBarrier) {
            Failure::Doubt(Reason::UndefinedBehaviour(Hazard::MissingMemoryBarrier.cause()))
        } else if second.hazards.contains(&Hazard::WideConstant) {
            self.second_stops(Stop::Undefined(Hazard::WideConstant.cause()))
        } else {
            failure
        }
    }

    fn floats(&self, side: usize, layout: &Layout) -> Floats {
        let modes = evaluated_modes(layout, self.entries[side]).into_iter();
        let flushes = modes.filter(|&(mode, _)| mode == ExecutionMode::DenormFlushToZero as u32);
        let flushed_widths = flushes
            .flat_map(|(_, widths)| widths)
            .fold(0, |all, width| all | width as u8);
        Floats {
            is_fast: self.settings.fast_math,
            absorbs_undefined: self.settings.fast_math && side == 1,
            flushed_widths,
            jitter: None,
        }
    }

    /// Checks that the device is asked to run both modules in the same way.
    fn check_modes(&self, layouts: [&Layout; 2], launch: &Launch) -> Result<(), Failure> {
        let other_size = Launch::workgroup_size(layouts[1], self.entries[1]).map_err(|stop| self.second_stops(stop))?;
        if launch.workgroup != other_size {
            let sizes = [launch.workgroup, other_size].map(|size| format!("{:?}", size.unwrap_or_default()));
            return Err(self.differs("the workgroup size".into(), sizes));
        }
        let modes = [0, 1].map(|side| evaluated_modes(layouts[side], self.entries[side]));
        let Some(odd @ (mode, operands)) = modes[0].symmetric_difference(&modes[1]).next() else {
            return Ok(());
        };
        let name = ExecutionMode::from_u32(*mode).map_or(mode.to_string(), |mode| format!("{mode:?}"));
        let output = operands.iter().fold(format!("execution mode {name}"), |text, number| {
            format!("{text} {number}")
        });
        Err(self.differs(
            output,
            modes
                .each_ref()
                .map(|set| if set.contains(odd) { "present" } else { "absent" }.into()),
        ))
    }

    fn second_stops(&self, stop: Stop) -> Failure {
        match stop {
            Stop::Undefined(cause) => {
                self.differs("behaviour".into(), ["defined".into(), format!("undefined: it {cause}")])
            }
            other => Failure::Doubt(other.into()),
        }
    }

    fn differs(&self, output: String, values: [String; 2]) -> Failure {
        let can_tell = self
            .programs
            .iter()
            .any(|program| program.uses.contains(Uses::SUBGROUPS));
        let subgroup_size = self
            .settings
            .subgroup_size(self.inputs)
            .filter(|_| can_tell)
            .map(|size| size as u32);
        let entry_point = decode_text(&self.entries[0].name);
        Failure::Differs(Difference {
            entry_point,
            seed: self.inputs.seed,
            is_steered: self.inputs.round > 0,
            subgroup_size,
            output,
            values,
        })
    }
}

fn first_stops(stop: Stop) -> Failure {
    if matches!(stop, Stop::Unsupported(_)) {
        Failure::Doubt(stop.into())
    } else {
        Failure::Void(stop.into())
    }
}

/// Refuses a run of the first module after which nothing is certain.
fn check_original(first: &Observations) -> Result<(), Stop> {
    if first.hazards.contains(&Hazard::DataRace) {
        return Err(Stop::Undefined(Hazard::DataRace.cause()));
    }
    if first.footprint.breaks_restrict {
        return Err(Stop::Undefined(
            "writes memory that a Restrict variable shares with another variable of its binding",
        ));
    }
    Ok(())
}

/// The second module may have undefined behaviour only where the first has.
fn check_behaviour(first: &Observations, second: &Observations) -> Result<(), Stop> {
    for &(invocation, cause) in &second.lost {
        if first.lost.iter().all(|&(excused, _)| excused != invocation) {
            return Err(Stop::Undefined(cause));
        }
    }
    for &hazard in &second.hazards {
        let is_excused = !first.lost.is_empty() || first.hazards.iter().any(|known| known.excuses(hazard));
        if hazard.is_fault() && !is_excused {
            return Err(Stop::Undefined(hazard.cause()));
        }
    }
    Ok(())
}

/// Drops the outputs that leave the tolerance when the first module merely rounds differently, as after a `floor`.
fn drop_unstable(
    mismatches: &mut Vec<Mismatch>,
    run: Run,
    first: &mut Observations,
    world: &mut World,
) -> Result<(), Stop> {
    for jitter in 0..jitters_of_a_difference(first) {
        if mismatches.is_empty() && (run.relay.reader.is_none() || jitter >= JITTERS) {
            break;
        }
        let mut jittered = run_jittered(run, jitter, world)?;
        first.emitted.keep_stable(&jittered.emitted);
        let unstable = Refinement::check(first, &mut jittered, world, true).mismatches;
        let unstable: FxHashSet<_> = unstable.iter().map(|mismatch| mismatch.output).collect();
        mismatches.retain(|mismatch| !unstable.contains(&mismatch.output));
    }
    Ok(())
}

/// Whether the first module touches other things when it merely rounds differently, as a ray that grazes an edge does.
/// The run then shows nothing.
fn has_unstable_footprint(run: Run, first: &Observations, world: &mut World) -> Result<bool, Failure> {
    for jitter in 0..JITTERS {
        let jittered = run_jittered(run, jitter, world).map_err(first_stops)?;
        let (own, other) = (&first.footprint, &jittered.footprint);
        if own.difference(other, world).is_some() || other.difference(own, world).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the first module has undefined behaviour too when it merely rounds differently, as by a root of what is then
/// just below zero.
fn has_unstable_behaviour(run: Run, first: &Observations, world: &mut World) -> bool {
    (0..jitters_of_a_difference(first)).any(|jitter| {
        let outcome = run_jittered(run, jitter, world).and_then(|jittered| check_behaviour(first, &jittered));
        matches!(outcome, Err(Stop::Undefined(_)))
    })
}

fn jitters_of_a_difference(first: &Observations) -> u64 {
    (JITTERED_STEPS / first.steps.max(1)).clamp(MIN_JITTERS_OF_A_DIFFERENCE, MAX_JITTERS_OF_A_DIFFERENCE)
}

fn run_jittered(run: Run, jitter: u64, world: &mut World) -> Result<Observations, Stop> {
    let floats = Floats {
        jitter: Some(jitter),
        ..run.floats
    };
    let mut observations = Observations::new(0);
    Run {
        floats,
        frontier: None,
        ..run
    }
    .execute(world, &mut observations)?;
    Ok(observations)
}
