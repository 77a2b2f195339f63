//! How one stage reads and writes its side of a boundary, channel by channel.

use rustc_hash::{FxHashMap, FxHashSet};

use super::PipelineStage;
use super::pins::{Pin, pin_of_declaration};
use crate::analysis::Cfg;
use crate::analysis::accesses::{TrackedPointers, Use, UseKind};
use crate::analysis::components::member;
use crate::analysis::interface::{Interface, Qualifiers, scalar_count};
use crate::analysis::liveness::Liveness;
use crate::ir::{Block, Module, Op, Shape, Traits, Type, Value};

/// The longest array of vertices that is taken apart when it is loaded whole. Patches have up to 32.
const MAX_VERTICES: u32 = 64;

/// Which element of an array of vertices or primitives a pointer leads into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum VertexIndex {
    /// The varying is no such array.
    None,
    One(Value),
    /// It points to the whole array.
    All,
}

/// A run of channels that a pointer or a loaded value stands for.
#[derive(Clone, Copy)]
pub(super) struct ChannelRun {
    pub varying: usize,
    pub vertex: VertexIndex,
    pub first: usize,
    /// The type of the run, for one vertex.
    pub ty: Type,
}

impl ChannelRun {
    /// `None` if there is no such member.
    pub fn member(self, module: &Module, index: u64) -> Option<Self> {
        let index = u32::try_from(index)
            .ok()
            .filter(|&index| Some(index) < module.member_count(self.ty))?;
        let size = |index| scalar_count(module, module.member_type(self.ty, index)?);
        let skipped = match module.shape(self.ty) {
            Shape::Struct => (0..index).map(size).sum::<Option<usize>>()?,
            _ => size(0)? * index as usize,
        };
        Some(Self {
            first: self.first + skipped,
            ty: module.member_type(self.ty, index)?,
            ..self
        })
    }

    pub fn channels(self, module: &Module) -> std::ops::Range<usize> {
        self.first..self.first + scalar_count(module, self.ty).unwrap_or(0)
    }
}

/// A load, an `InterpolateAt*` or a store. The run means nothing if the varying is pinned.
#[derive(Clone, Copy)]
pub(super) struct VaryingAccess {
    pub inst: Value,
    pub block: Block,
    pub run: ChannelRun,
}

pub(super) struct Usage {
    /// In structured order.
    pub reads: Vec<VaryingAccess>,
    pub writes: Vec<VaryingAccess>,
    /// The access chains, copies and debug declarations, which go when the accesses do.
    pub pointers: Vec<VaryingAccess>,
    /// For each varying.
    pub pins: Vec<Option<Pin>>,
    /// For each varying, whether something other than the next stage needs any of it.
    pub is_needed: Vec<bool>,
    /// For each channel, whether this stage needs what it reads there.
    pub is_read: Vec<bool>,
}

impl Usage {
    pub fn find(module: &Module, cfg: &Cfg, stage: PipelineStage, interface: &Interface) -> Self {
        let foreign: FxHashSet<Value> = stage.foreign_variables(module).collect();
        let pin = |varying| pin_of_declaration(module, interface, varying, &foreign);
        let pins: Vec<Option<Pin>> = interface.varyings.iter().map(pin).collect();
        let mut usage = Self {
            reads: Vec::new(),
            writes: Vec::new(),
            pointers: Vec::new(),
            is_needed: pins
                .iter()
                .map(|pin| matches!(pin, Some(Pin::Captured | Pin::Shared)))
                .collect(),
            is_read: vec![false; interface.channels.len()],
            pins,
        };
        if interface.varyings.is_empty() {
            return usage;
        }
        let mut pointers = TrackedPointers::new(module);
        for (position, varying) in interface.varyings.iter().enumerate() {
            pointers.track(module, varying.variable, position as u32);
        }
        let mut runs: Vec<ChannelRun> = Vec::new();
        for (position, varying) in interface.varyings.iter().enumerate() {
            let vertex = if varying.is_per_vertex {
                VertexIndex::All
            } else {
                VertexIndex::None
            };
            runs.push(ChannelRun {
                varying: position,
                vertex,
                first: varying.channels.start,
                ty: varying.field.ty,
            });
        }
        pointers.walk(module, cfg, cfg.blocks(), |found, run| {
            runs.push(usage.note(module, interface, found, runs[run as usize])?);
            Some(runs.len() as u32 - 1)
        });
        usage.find_read_channels(module, cfg, interface);
        usage
    }

    /// Gives the run of the pointer that the use makes, if it makes one.
    fn note(&mut self, module: &Module, interface: &Interface, found: Use, run: ChannelRun) -> Option<ChannelRun> {
        let Use { inst, block, .. } = found;
        let (op, access) = (module.op(inst), VaryingAccess { inst, block, run });
        let is_simple = match found.kind {
            UseKind::Chain | UseKind::Copy | UseKind::Declare => {
                self.pointers.push(access);
                return Some(self.follow_chain(module, inst, run));
            }
            UseKind::Load => {
                self.reads.push(access);
                let vertices = module
                    .member_count(module.ty(inst))
                    .filter(|&count| count <= MAX_VERTICES);
                module.operand_count(inst) == 1 && (run.vertex != VertexIndex::All || vertices.is_some())
            }
            UseKind::Store => {
                self.writes.push(access);
                // A conversion with a rounding mode has to be stored as it is.
                let object = module.operand(inst, 1);
                let rounds = module.op(object) == Op::FConvert && module.traits(object).contains(Traits::OTHER);
                module.operand_count(inst) == 2 && run.vertex != VertexIndex::All && !rounds
            }
            _ if matches!(
                op,
                Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset
            ) =>
            {
                self.reads.push(access);
                // A flat float may come to share an integer vector, which cannot be interpolated.
                let mut channels = interface.varyings[run.varying].channels.clone();
                found.position == 0
                    && module.ty(inst) == run.ty
                    && !channels.any(|channel| {
                        interface.channels[channel]
                            .qualifiers
                            .intersects(Qualifiers::UNINTERPOLATED)
                    })
            }
            _ => {
                self.is_needed[run.varying] = true;
                false
            }
        };
        if !is_simple {
            self.pins[run.varying].get_or_insert(Pin::Instruction(op));
        }
        None
    }

    fn follow_chain(&mut self, module: &Module, inst: Value, mut run: ChannelRun) -> ChannelRun {
        let Some(chain) = module.as_chain(inst).filter(|_| self.pins[run.varying].is_none()) else {
            return run;
        };
        for index in chain.indices() {
            if run.vertex == VertexIndex::All {
                run.vertex = VertexIndex::One(index);
            } else if let Some(member) = module.constant_int(index).and_then(|index| run.member(module, index)) {
                run = member;
            } else {
                self.pins[run.varying] = Some(Pin::Indexed);
            }
        }
        run
    }

    /// All of a pinned varying counts as read if any of it is.
    fn find_read_channels(&mut self, module: &Module, cfg: &Cfg, interface: &Interface) {
        let mut values: FxHashMap<Value, ChannelRun> = FxHashMap::default();
        for read in &self.reads {
            match self.pins[read.run.varying] {
                Some(_) => self.is_needed[read.run.varying] = true,
                None => {
                    values.insert(read.inst, read.run);
                }
            }
        }
        if values.keys().any(|&value| module.lane_count(value) == 0) {
            self.follow_aggregates(module, cfg, &mut values);
        }
        if !values.is_empty() {
            let live = Liveness::find(module, cfg);
            for (&value, run) in &values {
                for lane in 0..module.lane_count(value) {
                    let is_scalar = module.lane_count(value) == 1;
                    let is_live = if is_scalar {
                        live.is_live(value)
                    } else {
                        live.members(value) & member(lane) != 0
                    };
                    self.is_read[run.first + lane as usize] |= is_live;
                }
            }
        }
        for (varying, is_needed) in interface.varyings.iter().zip(&mut self.is_needed) {
            let is_read = &mut self.is_read[varying.channels.clone()];
            if *is_needed {
                is_read.fill(true);
            } else {
                *is_needed = is_read.contains(&true);
            }
        }
    }

    /// Adds what is extracted from loaded structs, arrays and matrices. Any other use reads all of one.
    fn follow_aggregates(&mut self, module: &Module, cfg: &Cfg, values: &mut FxHashMap<Value, ChannelRun>) {
        let bodies = cfg
            .blocks()
            .iter()
            .flat_map(|&block| module[block].body.iter().copied());
        let rest = cfg
            .blocks()
            .iter()
            .flat_map(|&block| module[block].phis.iter().copied().chain([module[block].terminator]));
        for inst in bodies.chain(rest).filter(|&inst| !module.op(inst).is_marker()) {
            for operand in module.operands(inst).filter(|&operand| module.lane_count(operand) == 0) {
                let Some(&run) = values.get(&operand) else { continue };
                let step = |run: ChannelRun, index: u32| match run.vertex {
                    VertexIndex::All => Some(ChannelRun {
                        vertex: VertexIndex::None,
                        ..run
                    }),
                    _ => run.member(module, index.into()),
                };
                match module
                    .as_extract(inst)
                    .and_then(|extract| extract.indices().try_fold(run, step))
                {
                    Some(part) => {
                        values.insert(inst, part);
                    }
                    None => self.is_read[run.channels(module)].fill(true),
                }
            }
        }
    }
}
