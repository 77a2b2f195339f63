//! One run of both modules, on one seed.

use rustc_hash::FxHashSet;
use spirv::ExecutionMode;

use super::layout::Layout;
use super::machine::{self, Launch, Trace};
use super::program::{Program, Uses};
use super::refinement::{Mismatch, Refinement};
use super::values::Floats;
use super::world::{Dictionary, Numbers, SpecConstants, World};
use super::{Difference, Reason, Settings, Stop};
use crate::ir::{EntryPoint, Op};
use crate::spv::decode_text;

/// How many times more steps the second module may take than the first, on top of the limit.
const SLOWDOWN: u64 = 4;

/// How many ways of rounding are tried before a difference under fast math is believed.
const JITTERS: u64 = 6;

pub struct Trial<'a> {
    pub programs: [&'a Program; 2],
    pub entries: [&'a EntryPoint; 2],
    pub settings: &'a Settings,
    pub dictionary: &'a Dictionary,
    pub spec_constants: &'a SpecConstants,
    pub seed: u64,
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
    pub fn run(&self, [first, second]: &mut [Trace; 2]) -> Result<usize, Failure> {
        let Self { programs, entries, settings, .. } = *self;
        let size = settings.subgroup_size(self.seed);
        let size = size.ok_or_else(|| Failure::Doubt(Reason::Unsupported("no possible subgroup size".into())))?;
        let numbers = Numbers::new(self.seed, self.dictionary, settings.fast_math);
        let world = &mut World::new(numbers, settings, programs[0], self.spec_constants);
        let layout = Layout::new(programs[0], entries[0].model, world).map_err(first_stops)?;
        let uses = programs[0].uses | programs[1].uses;
        let launch = Launch::new(&layout, entries[0], uses, size, &world.numbers).map_err(first_stops)?;
        let run = |side: usize, layout: &Layout, jitter, limit, world: &mut World, trace: &mut Trace| {
            let floats = Floats { jitter, ..self.floats(side, layout) };
            machine::run((programs[side], entries[side]), layout, &launch, floats, limit, world, trace)
        };
        run(0, &layout, None, settings.step_limit, world, first).map_err(first_stops)?;
        if first.has_late_race {
            return Err(first_stops(Stop::Undefined("has a data race")));
        }
        let limit = settings.step_limit.saturating_add(first.steps.saturating_mul(SLOWDOWN));
        let outcome = self.second_layout(world, &launch).and_then(|layout| {
            run(1, &layout, None, limit, world, second).map_err(|stop| self.second_stops(stop))?;
            self.check_behaviour(first, second)
        });
        let mut refinement = match outcome {
            Ok(()) => Refinement::check(first, second, world, settings.fast_math),
            Err(failure) => return Err(excuse(failure, first, second)),
        };
        for jitter in (0..JITTERS).filter(|_| settings.fast_math) {
            if refinement.mismatches.is_empty() {
                break;
            }
            let mut jittered = Trace::new(0);
            run(0, &layout, Some(jitter), limit, world, &mut jittered).map_err(first_stops)?;
            let unstable = Refinement::check(first, &mut jittered, world, true).mismatches;
            let unstable: FxHashSet<_> = unstable.iter().map(|mismatch| mismatch.output).collect();
            refinement.mismatches.retain(|mismatch| !unstable.contains(&mismatch.output));
        }
        match refinement.mismatches.first().map(|mismatch: &Mismatch| mismatch.describe(world)) {
            Some((output, values)) => Err(excuse(self.differs(output, values), first, second)),
            None => Ok(refinement.values),
        }
    }

    fn floats(&self, side: usize, layout: &Layout) -> Floats {
        let module = &self.programs[side].module;
        let modes = machine::modes(layout, self.entries[side]);
        let flushes = modes.filter(|mode| mode.mode == ExecutionMode::DenormFlushToZero as u32);
        let widths = flushes.flat_map(|mode| &mode.operands).filter(|&&width| module.op(width) == Op::Literal);
        let flushed_widths = widths.fold(0, |all, &width| all | module.literal_value(width) as u8);
        Floats { is_fast: self.settings.fast_math, flushed_widths, jitter: None }
    }

    fn second_layout(&self, world: &mut World, launch: &Launch) -> Result<Layout<'_>, Failure> {
        let stops = |stop| self.second_stops(stop);
        let layout = Layout::new(self.programs[1], self.entries[1].model, world).map_err(stops)?;
        let sizes = [launch.workgroup, Launch::workgroup_size(&layout, self.entries[1]).map_err(stops)?];
        match sizes[0] == sizes[1] {
            true => Ok(layout),
            false => {
                Err(self
                    .differs("the workgroup size".into(), sizes.map(|size| format!("{:?}", size.unwrap_or_default()))))
            }
        }
    }

    /// The second module may have undefined behaviour only where the first has.
    fn check_behaviour(&self, first: &Trace, second: &Trace) -> Result<(), Failure> {
        let is_new = |lost: &&(usize, _)| first.lost.iter().all(|excused| excused.0 != lost.0);
        let hazard = second.hazard.filter(|_| first.hazard.is_none() && first.lost.is_empty());
        let cause = second.lost.iter().find(is_new).map(|&(_, cause)| cause).or(hazard);
        cause.map_or(Ok(()), |cause| Err(self.second_stops(Stop::Undefined(cause))))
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
        let can_tell = self.programs.iter().any(|program| program.uses.contains(Uses::SUBGROUPS));
        let subgroup_size = self.settings.subgroup_size(self.seed).filter(|_| can_tell).map(|size| size as u32);
        let entry_point = decode_text(&self.entries[0].name);
        Failure::Differs(Difference { entry_point, seed: self.seed, subgroup_size, output, values })
    }
}

fn first_stops(stop: Stop) -> Failure {
    if matches!(stop, Stop::Unsupported(_)) { Failure::Doubt(stop.into()) } else { Failure::Void(stop.into()) }
}

fn excuse(failure: Failure, first: &Trace, second: &Trace) -> Failure {
    match failure {
        Failure::Differs(_) if first.has_unordered_atomics || second.has_unordered_atomics => {
            Failure::Doubt(Reason::OrderOfAtomics)
        }
        failure => failure,
    }
}
