//! Makes the loads and stores of some channels go to other places.
//!
//! Each is taken apart into scalars, and the clean-up folds those into shuffles again. A store writes no component that
//! it did not write before, as other stores or other invocations may own the rest of the vector.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, StorageClass};

use super::usage::{ChannelRun, Usage, VaryingAccess, VertexIndex};
use crate::analysis::interface::{Interface, Qualifiers};
use crate::ir::{self, Block, Cursor, Decorations, Module, Op, Operands, Type, Value};
use crate::passes::Progress;

/// A scalar or vector variable, or one inside a variable.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Holder {
    pub variable: Value,
    /// The indices after that of the vertex.
    pub path: SmallVec<[u32; 2]>,
}

/// Where a channel is to be read and written.
#[derive(Clone)]
pub(super) enum Home {
    /// Nothing needs it.
    Nowhere,
    Constant(u64),
    /// A component of a vector, or with no index a scalar.
    Lane(Holder, Option<u32>),
}

impl Home {
    /// Where a channel is declared.
    pub fn of(interface: &Interface, channel: usize) -> Self {
        let channel = &interface.channels[channel];
        let (variable, path) = (
            interface.varyings[channel.varying].variable,
            SmallVec::from_slice(&channel.path),
        );
        Self::Lane(Holder { variable, path }, channel.lane)
    }
}

pub(super) struct Rewrite<'a> {
    interface: &'a Interface,
    homes: Vec<Home>,
    /// For each varying, whether its accesses are built anew.
    is_rebuilt: Vec<bool>,
}

impl<'a> Rewrite<'a> {
    pub fn unchanged(interface: &'a Interface) -> Self {
        Self {
            interface,
            homes: (0..interface.channels.len())
                .map(|channel| Home::of(interface, channel))
                .collect(),
            is_rebuilt: vec![false; interface.varyings.len()],
        }
    }

    pub fn move_channel(&mut self, channel: usize, home: Home) {
        self.homes[channel] = home;
        self.is_rebuilt[self.interface.channels[channel].varying] = true;
    }

    /// Leaves a varying unused, but for the channels that are then moved. A pinned one must have only stores.
    pub fn vacate(&mut self, varying: usize) {
        self.homes[self.interface.varyings[varying].channels.clone()].fill(Home::Nowhere);
        self.is_rebuilt[varying] = true;
    }

    pub fn run(&self, module: &mut Module, usage: &Usage) -> Progress {
        let all = usage.reads.iter().chain(&usage.writes).chain(&usage.pointers);
        let rebuilt = all.filter(|access| self.is_rebuilt[access.run.varying]);
        let accesses: FxHashMap<Value, &VaryingAccess> = rebuilt.map(|access| (access.inst, access)).collect();
        let mut blocks: Vec<Block> = accesses.values().map(|access| access.block).collect();
        blocks.sort_unstable();
        blocks.dedup();
        for &block in &blocks {
            module.rebuild_body(block, |cursor, inst| match accesses.get(&inst) {
                None => {
                    cursor.keep(inst);
                }
                Some(access) if usage.pins[access.run.varying].is_none() => self.rebuild(cursor, access),
                Some(_) => {}
            });
        }
        Progress::from(!blocks.is_empty())
    }

    fn rebuild(&self, cursor: &mut Cursor, &VaryingAccess { inst, run, .. }: &VaryingAccess) {
        if let Some(store) = cursor.module.as_store(inst) {
            let (object, mut scalars) = (store.object(), Vec::new());
            self.take_apart(cursor, object, run, &mut scalars);
            write(cursor, run.vertex, &scalars);
        } else if cursor.module.ty(inst) != Type::VOID && cursor.module.storage_class(inst).is_none() {
            let value = match run.vertex {
                VertexIndex::All => self.read_all_vertices(cursor, inst, run),
                _ => self.read(cursor, inst, run),
            };
            if !cursor.module.forward(inst, value) {
                cursor.keep(inst);
            }
        }
    }

    fn read_all_vertices(&self, cursor: &mut Cursor, load: Value, run: ChannelRun) -> Value {
        let ty = cursor.module.ty(load);
        let mut vertices = Operands::new();
        for index in 0..cursor
            .module
            .member_count(ty)
            .expect("an array of unknown length is pinned")
        {
            let vertex = VertexIndex::One(cursor.module.constant_u32(index));
            vertices.push(self.read(cursor, load, ChannelRun { vertex, ..run }));
        }
        cursor.build(Op::CompositeConstruct, ty, &vertices)
    }

    /// Reads a run as `original` would. The recursion follows types, whose depth is limited.
    fn read(&self, cursor: &mut Cursor, original: Value, run: ChannelRun) -> Value {
        let mut parts = Operands::new();
        if cursor.module.numeric(run.ty).is_none() {
            for member in members(cursor.module, run) {
                parts.push(self.read(cursor, original, member));
            }
            return cursor.build(Op::CompositeConstruct, run.ty, &parts);
        }
        let ty = cursor.module.component_type(run.ty);
        let mut last_read: Option<(&Holder, Value)> = None;
        for channel in run.channels(cursor.module) {
            let precision = self.precision(cursor.module, channel);
            let scalar = match &self.homes[channel] {
                Home::Nowhere => cursor.module.undef(ty),
                &Home::Constant(bits) => cursor.module.constant(ty, bits),
                // Another invocation may be writing the other components.
                Home::Lane(holder, lane) if lane.is_none() || is_output(cursor.module, holder) => {
                    let pointer = pointer(cursor, holder, run.vertex, *lane);
                    read_like(cursor, original, pointer, precision)
                }
                Home::Lane(holder, lane) => {
                    let vector = match last_read {
                        Some((last, vector)) if last == holder => vector,
                        _ => {
                            let pointer = pointer(cursor, holder, run.vertex, None);
                            read_like(cursor, original, pointer, precision)
                        }
                    };
                    last_read = Some((holder, vector));
                    let scalar = cursor.extract(vector, lane.unwrap_or(0));
                    cursor.module[scalar].decorations = precision;
                    scalar
                }
            };
            parts.push(reinterpret(cursor, scalar, ty));
        }
        if let [scalar] = parts[..] {
            return scalar;
        }
        let vector = cursor.build(Op::CompositeConstruct, run.ty, &parts);
        cursor.module[vector].decorations = self.precision(cursor.module, run.first);
        vector
    }

    fn precision(&self, module: &mut Module, channel: usize) -> Decorations {
        if !self.interface.channels[channel]
            .qualifiers
            .contains(Qualifiers::RELAXED)
        {
            return Decorations::NONE;
        }
        module.intern_decorations(&[ir::Decoration::new(Decoration::RelaxedPrecision, &[])])
    }

    /// Lists the scalars of a stored value that have somewhere to go.
    fn take_apart<'b>(
        &'b self,
        cursor: &mut Cursor,
        value: Value,
        run: ChannelRun,
        scalars: &mut Vec<(&'b Holder, Option<u32>, Value)>,
    ) {
        if self.homes[run.channels(cursor.module)]
            .iter()
            .all(|home| matches!(home, Home::Nowhere))
        {
            return;
        }
        if cursor.module.member_count(run.ty).is_some() {
            for (index, member) in (0..).zip(members(cursor.module, run)) {
                let part = cursor.extract(value, index);
                self.take_apart(cursor, part, member, scalars);
            }
        } else if let Home::Lane(holder, lane) = &self.homes[run.first] {
            scalars.push((holder, *lane, value));
        }
    }
}

fn members(module: &Module, run: ChannelRun) -> SmallVec<[ChannelRun; 4]> {
    let indices = 0..module.member_count(run.ty).unwrap_or(0);
    indices.filter_map(|index| run.member(module, index.into())).collect()
}

fn is_output(module: &Module, holder: &Holder) -> bool {
    module.storage_class(holder.variable) == Some(StorageClass::Output)
}

fn pointer(cursor: &mut Cursor, holder: &Holder, vertex: VertexIndex, lane: Option<u32>) -> Value {
    let mut indices = Operands::new();
    if let VertexIndex::One(index) = vertex {
        indices.push(cursor.module.resolve(index));
    }
    for index in holder.path.iter().copied().chain(lane) {
        indices.push(cursor.module.constant_u32(index));
    }
    cursor.access_chain(holder.variable, &indices)
}

/// Repeats a load or an `InterpolateAt*` with another pointer.
fn read_like(cursor: &mut Cursor, original: Value, pointer: Value, decorations: Decorations) -> Value {
    let read = cursor.module.duplicate(original);
    cursor.module.set_operand(read, 0, pointer);
    cursor.module[read].ty = cursor.module.pointee(pointer).expect("a varying is typed");
    cursor.module[read].decorations = decorations;
    cursor.keep(read)
}

fn reinterpret(cursor: &mut Cursor, scalar: Value, ty: Type) -> Value {
    if cursor.module.ty(scalar) == ty {
        scalar
    } else {
        cursor.build(Op::Bitcast, ty, &[scalar])
    }
}

/// Stores whole vectors where the scalars fill one, and components elsewhere.
fn write(cursor: &mut Cursor, vertex: VertexIndex, scalars: &[(&Holder, Option<u32>, Value)]) {
    for of_holder in scalars.chunk_by(|a, b| a.0 == b.0) {
        let holder = of_holder[0].0;
        let whole = pointer(cursor, holder, vertex, None);
        let ty = cursor.module.pointee(whole).expect("a varying is typed");
        let component = cursor.module.component_type(ty);
        let parts: Operands = of_holder
            .iter()
            .map(|&(_, _, scalar)| reinterpret(cursor, scalar, component))
            .collect();
        let lanes = cursor.module.member_count(ty).unwrap_or(0);
        if of_holder.iter().map(|&(_, lane, _)| lane).eq((0..lanes).map(Some)) {
            let vector = cursor.build(Op::CompositeConstruct, ty, &parts);
            cursor.store(whole, vector);
            continue;
        }
        for (&(_, lane, _), part) in of_holder.iter().zip(parts) {
            let pointer = pointer(cursor, holder, vertex, lane);
            cursor.store(pointer, part);
        }
    }
}
