//! The interpreter: runs one workgroup, or one subgroup of another stage, with the lanes of each subgroup in lockstep.

mod atomics;
mod events;
mod flow;
mod images;
mod interface;
mod launch;
mod memory;
mod pointers;
mod ray_queries;
mod subgroups;
mod swizzles;
mod trace;

pub use launch::{Launch, modes};
pub use trace::{Ending, Key, Trace, What};

use spirv::{Op as Core, Scope};

use super::Stop;
use super::layout::{Layout, MAX_CELLS};
use super::program::{Program, Uses};
use super::values::{self, Floats, Mask, Registers, Step};
use super::world::{Digest, World};
use crate::ir::{Effect, EntryPoint, Module, Op};

/// What it costs, in steps, to track another page of shared memory. This is what bounds that memory.
const PAGE_STEPS: u64 = 16;

struct Machine<'a, 'w> {
    program: &'a Program,
    module: &'a Module,
    layout: &'a Layout<'a>,
    launch: &'a Launch,
    ports: &'a interface::Ports,
    world: &'a mut World<'w>,
    floats: Floats,
    /// The subgroup that is running.
    group: Subgroup,
    trace: &'a mut Trace,
    step_limit: u64,
    /// The clock for finding races, and its time at the last barrier of the whole workgroup.
    time: u32,
    workgroup_barrier: u32,
}

#[derive(Default)]
struct Subgroup {
    /// The index of the invocation in lane 0.
    first: usize,
    registers: Registers,
    /// The lanes that have not been terminated or lost.
    alive: Mask,
    helpers: Mask,
    /// The helpers whose stores have been dropped, and which may or may not read them back.
    muted: Mask,
    /// The time at its last barrier.
    barrier: u32,
    frames: Vec<flow::Frame>,
    /// How many events each lane has caused.
    event_counts: Vec<u32>,
}

/// Runs an entry point, and notes in `trace` what it does.
pub fn run(
    (program, entry): (&Program, &EntryPoint),
    layout: &Layout,
    launch: &Launch,
    floats: Floats,
    step_limit: u64,
    world: &mut World,
    trace: &mut Trace,
) -> Result<(), Stop> {
    let (module, ports) = (&program.module, &interface::Ports::new(program, entry, layout));
    let (group, time, workgroup_barrier) = (Subgroup::default(), 1, 1);
    let mut machine = Machine {
        program,
        module,
        layout,
        launch,
        ports,
        world,
        floats,
        group,
        trace,
        step_limit,
        time,
        workgroup_barrier,
    };
    let (mut waiting, mut cells) = (Vec::new(), 0);
    for first in launch.running.clone().step_by(launch.subgroup_size) {
        let lanes = launch.subgroup_size.min(launch.running.end - first);
        let own_cells = u64::from(layout.template.all().len) * lanes as u64;
        if cells + own_cells > MAX_CELLS {
            return Err(Stop::TooLarge);
        }
        machine.charge(own_cells / 16)?;
        machine.start_subgroup(first, lanes, module.entry_function(entry.function))?;
        if machine.run_to_barrier(&mut waiting)? {
            cells += own_cells;
        }
    }
    while !waiting.is_empty() {
        machine.time += 1;
        machine.workgroup_barrier = machine.time;
        for group in std::mem::take(&mut waiting) {
            machine.group = group;
            machine.run_to_barrier(&mut waiting)?;
        }
    }
    Ok(())
}

impl Machine<'_, '_> {
    /// Runs the current subgroup. Says whether it has stopped at a barrier, and so has joined `waiting`.
    fn run_to_barrier(&mut self, waiting: &mut Vec<Subgroup>) -> Result<bool, Stop> {
        let is_waiting = self.resume()?;
        if is_waiting {
            waiting.push(std::mem::take(&mut self.group));
        } else {
            self.record_ends()?;
        }
        Ok(is_waiting)
    }

    #[inline]
    fn charge(&mut self, steps: u64) -> Result<(), Stop> {
        self.trace.steps = self.trace.steps.saturating_add(steps);
        let spent = self.trace.steps.saturating_add(self.trace.memory.page_count() as u64 * PAGE_STEPS);
        if spent > self.step_limit { Err(Stop::StepLimit) } else { Ok(()) }
    }

    /// Runs any instruction but a call, a workgroup barrier or a terminator.
    fn execute(&mut self, step: &Step) -> Result<(), Stop> {
        match step.op {
            Op::Load | Op::Store | Op::CopyMemory | Op::Modf | Op::Frexp => return self.access(step),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => return self.access_chain(step),
            Op::ArrayLength => self.array_length(step),
            Op::ImageTexelPointer => self.texel_pointer(step),
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                self.query_image(step);
            }
            Op::ImageQueryLod | Op::ImageSparseTexelsResident => return self.read_image(step),
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => self.interpolate(step),
            Op::ControlBarrier
            | Op::MemoryBarrier
            | Op::BeginInvocationInterlockEXT
            | Op::EndInvocationInterlockEXT => {
                self.time += 1;
                self.group.barrier = self.time;
            }
            Op::DemoteToHelperInvocation => self.demote(step.mask),
            Op::IsHelperInvocationEXT => {
                let helpers = self.group.helpers;
                step.fill(&mut self.group.registers, |lane, _| Some(helpers.contains(lane.index).into()));
            }
            // The clock stands still, as reads that nothing uses may be dropped.
            Op::ReadClockKHR => {
                let clock = Digest::new(self.world.numbers.random(0));
                step.fill(&mut self.group.registers, |_, index| Some(clock.result(index, step.result.format)));
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return self.extended(step),
            op if op.effect() == Effect::Derivative => self.derivative(step),
            op => return self.execute_by_effect(step, op.effect()),
        }
        Ok(())
    }

    fn execute_by_effect(&mut self, step: &Step, effect: Effect) -> Result<(), Stop> {
        match effect {
            Effect::Pure | Effect::Guarded => {
                if effect == Effect::Guarded {
                    self.check_divisor(step);
                }
                values::evaluate(self.layout, self.floats, step, &mut self.group.registers)
            }
            Effect::Subgroup => self.subgroup_operation(step),
            Effect::ImageRead | Effect::ImplicitSample => self.read_image(step),
            Effect::ImageWrite => self.write_image(step),
            Effect::Synchronizes => self.atomic(step),
            Effect::QueryRead | Effect::QueryUpdate => self.ray_query(step),
            _ if step.core_op() == Some(Core::AssumeTrueKHR) => Ok(()),
            _ if step.core_op() == Some(Core::ExpectKHR) => {
                self.group.registers.copy(step.mask, step.arg(0), step.result);
                Ok(())
            }
            _ => self.event(step),
        }
    }

    fn check_divisor(&mut self, step: &Step) {
        let divisor = step.arg(1);
        let may_be_zero =
            |lane| divisor.indices().any(|at| self.group.registers.get(lane, divisor, at).unwrap_or(0) == 0);
        if matches!(step.op, Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod) && { step.mask }.any(may_be_zero) {
            self.trace.hazard.get_or_insert("divides by zero");
        }
    }

    fn is_workgroup_barrier(&self, step: &Step) -> bool {
        step.op == Op::ControlBarrier && self.layout.template.get(0, step.arg(0), 0) != Some(Scope::Subgroup as u64)
    }

    /// Gives up on some lanes, whose behaviour is undefined from here on; and on the run, if they could affect others.
    fn lose(&mut self, lanes: Mask, cause: &'static str) -> Result<(), Stop> {
        if lanes.is_empty() {
            return Ok(());
        }
        let (uses, real) = (self.program.uses, lanes.without(self.group.helpers));
        let writes = uses.contains(Uses::SHARED_WRITES) || self.layout.shares_outputs();
        if uses.contains(Uses::SUBGROUPS) || (writes && !real.is_empty()) {
            return Err(Stop::Undefined(cause));
        }
        self.group.alive = self.group.alive.without(lanes);
        self.trace.lost.extend(lanes.map(|lane| (self.group.first + lane, cause)));
        Ok(())
    }
}
