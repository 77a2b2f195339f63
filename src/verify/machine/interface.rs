//! The inputs that each invocation starts with, and the outputs that it ends with.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{BuiltIn, ExecutionModel, StorageClass};

use super::{Ending, Key, Launch, Machine, Subgroup, What};
use crate::fold::eval::{from_f64, to_f64};
use crate::ir::{EntryPoint, Func, Kind, Op, Scalar, Shape, Type, Value};
use crate::verify::Stop;
use crate::verify::layout::{Layout, Stored};
use crate::verify::program::Program;
use crate::verify::values::{Cell, Mask, Reg};
use crate::verify::world::{Place, fraction, origin_key, scramble};

/// How much a float input varies across a quad whose inputs are smooth, as a part of its size.
const SMOOTH_VARIATION: f64 = 1.0 / 64.0;

/// One scalar of an input or output.
#[derive(Clone, Copy)]
pub struct Port {
    pub place: Place,
    pub index: u32,
    pub reg: Reg,
}

impl Port {
    /// Names it among the inputs of a run.
    fn key(&self) -> u64 {
        scramble(FxBuildHasher.hash_one(self.place), self.index.into())
    }
}

#[derive(Default)]
pub struct Ports {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

impl Ports {
    pub fn new(program: &Program, entry: &EntryPoint, layout: &Layout) -> Self {
        let (module, mut ports) = (&program.module, Self::default());
        let mut listed: Vec<Value> = entry
            .interface
            .iter()
            .map(|&variable| module.resolve(variable))
            .collect();
        listed.sort_unstable();
        let mut counts = [FxHashMap::default(), FxHashMap::default()];
        for &variable in module.roots().iter().filter(|&&root| module.op(root) == Op::Variable) {
            let is_listed = listed.binary_search(&variable).is_ok();
            let (is_input, is_output) = match module.storage_class(variable) {
                Some(StorageClass::Input) => (is_listed, false),
                Some(StorageClass::Output) => (false, is_listed && layout.is_in_registers(variable)),
                Some(StorageClass::IncomingRayPayloadKHR | StorageClass::IncomingCallableDataKHR) => {
                    [is_listed || !module.preamble.is_at_least(4); 2].into()
                }
                Some(StorageClass::HitAttributeKHR) if entry.model == ExecutionModel::IntersectionKHR => (false, true),
                Some(StorageClass::HitAttributeKHR) => (true, false),
                _ => (false, false),
            };
            let Some(ty) = module.pointee(variable).filter(|_| is_input || is_output) else {
                continue;
            };
            let found = Self::of_variable(layout, variable, ty, &mut counts[usize::from(is_output)]);
            ports.inputs.extend(found.iter().filter(|_| is_input));
            ports.outputs.extend(found.iter().filter(|_| is_output));
        }
        ports
    }

    /// `counts` numbers the scalars of each place.
    fn of_variable(layout: &Layout, variable: Value, ty: Type, counts: &mut FxHashMap<Place, u32>) -> Vec<Port> {
        let (module, storage) = (layout.module, layout.storage(variable));
        let block = module.strip_arrays(ty);
        let (whole, mut places) = (Place::of(module, variable), Vec::new());
        let members = if module.shape(block) == Shape::Struct {
            layout.members(block)
        } else {
            &[]
        };
        for (number, member) in (0..).zip(members) {
            let place = Place::declared(module, module.declaration(block), Some(number)).unwrap_or(whole);
            places.extend(std::iter::repeat_n(place, layout.size(member.ty) as usize));
        }
        let mut places = places.into_iter().cycle();
        let port = |(cell, format)| {
            let place = places.next().unwrap_or(whole);
            let index = *counts.entry(place).and_modify(|count| *count += 1).or_default();
            Port {
                place,
                index,
                reg: Reg {
                    format,
                    ..storage.part(cell, 1)
                },
            }
        };
        layout.leaves(Stored::in_registers(ty)).into_iter().map(port).collect()
    }
}

impl Machine<'_, '_> {
    /// Makes a new subgroup the current one.
    pub(super) fn start_subgroup(&mut self, first: usize, lanes: usize, entry: Func) -> Result<(), Stop> {
        let (mut registers, present) = (std::mem::take(&mut self.group.registers), Mask::below(lanes));
        registers.reset(&self.layout.template, lanes);
        self.group = Subgroup {
            first,
            registers,
            alive: present,
            event_counts: vec![0; lanes],
            atomic_counts: vec![0; lanes],
            ..Subgroup::default()
        };
        self.charge((self.ports.inputs.len() * lanes) as u64)?;
        for port in &self.ports.inputs {
            let key = port.key();
            for lane in present {
                let bits = self.input(port, key, first + lane);
                self.group.registers.set(lane, port.reg, 0, Some(bits));
            }
        }
        self.receive_varyings(present)?;
        self.group.helpers = self.launch.helpers.and(present);
        self.set_built_in(BuiltIn::HelperInvocation, present, Some(0));
        self.set_built_in(BuiltIn::HelperInvocation, self.group.helpers, Some(1));
        self.enter(entry, present, None)
    }

    /// The override that gives the input in a cell these bits, or comes near to that.
    pub(super) fn input_override(&self, cell: u64, bits: u64) -> Option<(u64, u64)> {
        if let Some(key) = self.wiring.key_of(self.layout, cell) {
            return Some((key, bits));
        }
        let port = self
            .ports
            .inputs
            .iter()
            .find(|port| u64::from(port.reg.start) == cell)?;
        let (Place::BuiltIn(built_in), Some(_)) = (port.place, self.placed_input(port, 0)) else {
            return Some((port.key(), bits));
        };
        let (axis, format) = (port.index as usize, port.reg.format);
        let number = if format.kind == Kind::Float {
            to_f64(format, bits)
        } else {
            format.sign_extend(bits) as f64
        };
        Some((
            origin_key(axis),
            self.launch.origin_for(BuiltIn::from_u32(built_in)?, axis, number)?,
        ))
    }

    fn placed_input(&self, port: &Port, invocation: usize) -> Option<u64> {
        let (numbers, axis) = (&self.world.numbers, port.index as usize);
        let Place::BuiltIn(number) = port.place else {
            return None;
        };
        match BuiltIn::from_u32(number)? {
            BuiltIn::ViewIndex => self.view.map(|view| view as u64),
            BuiltIn::FragCoord => Launch::frag_coord(axis, invocation, numbers).map(|at| from_f64(port.reg.format, at)),
            built_in => self.launch.built_in(built_in, axis, invocation, numbers),
        }
    }

    fn input(&self, port: &Port, key: u64, invocation: usize) -> u64 {
        let (numbers, format) = (&self.world.numbers, port.reg.format);
        if let Some(bits) = self
            .placed_input(port, invocation)
            .or_else(|| numbers.steered(key, format))
        {
            return bits & format.mask();
        }
        let own_key = scramble(key, invocation as u64);
        if self.layout.stage != ExecutionModel::Fragment || (format.kind == Kind::Float && !numbers.has_smooth_quads())
        {
            return numbers.get(own_key, format);
        }
        // A quad comes from one primitive, so its flat inputs are the same.
        let of_quad = numbers.get(scramble(key, (invocation / 4) as u64), format);
        match format.kind {
            Kind::Float => from_f64(
                format,
                to_f64(format, of_quad) * (1.0 - SMOOTH_VARIATION * fraction(numbers.random(!own_key))),
            ),
            _ => of_quad,
        }
    }

    /// Changes one of the built-in inputs that change as the shader runs.
    pub(super) fn set_built_in(&mut self, built_in: BuiltIn, lanes: Mask, cell: Cell) {
        for port in self
            .ports
            .inputs
            .iter()
            .filter(|port| port.place == Place::BuiltIn(built_in as u32))
        {
            for lane in lanes {
                self.group.registers.set(lane, port.reg, 0, cell);
            }
        }
    }

    pub(super) fn demote(&mut self, lanes: Mask) {
        self.record_ending(lanes, Ending::Discards);
        self.group.helpers.0 |= lanes.0;
        self.set_built_in(BuiltIn::HelperInvocation, lanes, Some(1));
    }

    /// Ends some lanes, however deep in calls they are.
    pub(super) fn end(&mut self, lanes: Mask, ending: Ending) -> Result<(), Stop> {
        use ExecutionModel::{Geometry, IntersectionKHR};
        self.record_ending(lanes, ending);
        self.group.alive = self.group.alive.without(lanes);
        if ending == Ending::Discards || matches!(self.layout.stage, Geometry | IntersectionKHR) {
            Ok(())
        } else {
            lanes
                .without(self.group.helpers)
                .try_for_each(|lane| self.record_outputs(lane, None))
        }
    }

    /// Ends the lanes that have returned from the entry point.
    pub(super) fn record_ends(&mut self) -> Result<(), Stop> {
        self.end(self.group.alive, Ending::Returns)
    }

    fn record_ending(&mut self, lanes: Mask, ending: Ending) {
        for lane in lanes.without(self.group.helpers) {
            let events = self.group.event_counts[lane];
            self.record(lane, None, What::Ending, ending as u64);
            self.record(lane, None, What::EventCount, events.into());
        }
    }

    pub(super) fn observe(&mut self, lane: usize, event: Option<u32>, what: What, format: Scalar, cell: Cell) {
        self.trace.observations.push((
            Key {
                invocation: self.group.first + lane,
                event,
                what,
            },
            format,
            cell,
        ));
    }

    pub(super) fn record(&mut self, lane: usize, event: Option<u32>, what: What, number: u64) {
        self.observe(lane, event, what, Reg::default().format, Some(number));
    }

    pub(super) fn record_outputs(&mut self, lane: usize, event: Option<u32>) -> Result<(), Stop> {
        self.charge(4 * self.ports.outputs.len() as u64)?;
        for &Port { place, index, reg } in &self.ports.outputs {
            self.observe(
                lane,
                event,
                What::Output(place, index),
                reg.format,
                self.group.registers.get(lane, reg, 0),
            );
        }
        self.emit_vertex(lane, event)
    }

    /// Makes the outputs undefined, as emitting a vertex does.
    pub(super) fn forget_outputs(&mut self, lane: usize) {
        for port in self.ports.outputs.iter() {
            self.group.registers.set(lane, port.reg, 0, None);
        }
    }
}
