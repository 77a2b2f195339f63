//! Drops the stores to a task payload, or to a vertex's built-ins, that the next shader never reads.
//!
//! These have no Locations, so their declarations stay. A part is named by its path through structs, in which a
//! built-in stands for its member, and all the elements of an array count as one.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::{Boundary, PipelineStage};
use crate::analysis::accesses::{TrackedPointers, Use, UseKind};
use crate::analysis::components::member;
use crate::analysis::interface::built_in;
use crate::analysis::liveness::Liveness;
use crate::analysis::memory::root;
use crate::analysis::{Cfg, Users};
use crate::ir::{Module, Op, Shape, Traits, Type, Value};
use crate::passes::remarks::quoted_name;
use crate::passes::{Progress, Unit};
use crate::util::IdMap;

/// Fixed function reads these only from the last stage before the rasterizer.
const OF_VERTEX: [BuiltIn; 4] = [
    BuiltIn::Position,
    BuiltIn::PointSize,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

/// How many types of a payload are compared.
const MAX_OUTLINE: usize = 4096;

type PartPath = SmallVec<[u32; 4]>;

/// What the next stage leaves unread: all but some parts.
#[derive(Default)]
pub(crate) struct Unread {
    read: FxHashSet<PartPath>,
    /// The parts that hold one that is read.
    holders: FxHashSet<PartPath>,
    /// The [`outline`] of each payload that the reader has.
    payloads: Vec<Option<Vec<(Op, u32)>>>,
}

impl Unread {
    /// `unit` is the reader's.
    pub fn find(boundary: &Boundary, unit: &mut Unit) -> Self {
        let (cfg, module) = (&*unit.cfg(), &unit.module);
        let variables = variables(module, boundary.reader, boundary, StorageClass::Input);
        let mut unread = Self::default();
        unread.note_reads(module, cfg, &variables);
        if boundary.writer.model == ExecutionModel::TaskEXT {
            unread.payloads = variables.iter().map(|&variable| outline(module, variable)).collect();
        }
        unread
    }

    /// `unit` is the writer's.
    pub fn drop_stores(mut self, boundary: &Boundary, unit: &mut Unit) -> Progress {
        let (cfg, module) = (&*unit.cfg(), &mut unit.module);
        let mut variables = variables(module, boundary.writer, boundary, StorageClass::Output);
        let is_payload = boundary.writer.model == ExecutionModel::TaskEXT;
        let foreign: FxHashSet<Value> = boundary.writer.foreign_variables(module).collect();
        variables.retain(|&variable| {
            if is_payload {
                self.payloads
                    .iter()
                    .all(|read| read.is_some() && *read == outline(module, variable))
            } else {
                !foreign.contains(&variable)
            }
        });
        let mut dropped: Vec<PartPath> = Vec::new();
        let mut dead = FxHashSet::default();
        for (store, path) in self.note_reads(module, cfg, &variables) {
            let built_in = path
                .first()
                .and_then(|&first| BuiltIn::from_u32(first))
                .filter(|_| !is_payload);
            if !self.is_unread(&path) || !(is_payload || built_in.is_some_and(|found| OF_VERTEX.contains(&found))) {
                continue;
            }
            dead.insert(store.inst);
            if unit.remarks.is_on && dropped.last() != Some(&path) {
                let variable = root(module, store.pointer);
                let part = built_in.map_or_else(
                    || format!("a part of {}", quoted_name(module, variable, "the payload")),
                    |built_in| format!("{built_in:?}"),
                );
                let reader = boundary.reader.name;
                unit.remarks.applied(module, store.inst, || {
                    format!("removed a store to {part}, which the {reader} stage does not need")
                });
                dropped.push(path);
            }
        }
        for &block in cfg.blocks().iter().filter(|_| !dead.is_empty()) {
            module[block].body.retain(|inst| !dead.contains(inst));
        }
        Progress::from(!dead.is_empty())
    }

    fn is_unread(&self, path: &[u32]) -> bool {
        !self.holders.contains(path) && (0..=path.len()).all(|length| !self.read.contains(&path[..length]))
    }

    fn note_read(&mut self, path: PartPath) {
        self.holders
            .extend((0..path.len()).map(|length| PartPath::from_slice(&path[..length])));
        self.read.insert(path);
    }

    fn note_members(&mut self, module: &Module, live: &Liveness, load: Use, path: &[u32]) {
        let ty = module.ty(load.inst);
        for index in
            (0..module.member_count(ty).unwrap_or(0)).filter(|&index| live.members(load.inst) & member(index) != 0)
        {
            self.note_read(path.iter().copied().chain([step(module, ty, index)]).collect());
        }
    }

    /// Gives the plain stores. Every other use may read.
    fn note_reads(&mut self, module: &Module, cfg: &Cfg, variables: &[Value]) -> Vec<(Use, PartPath)> {
        let (mut paths, mut stores) = (Vec::<PartPath>::new(), Vec::new());
        if variables.is_empty() {
            return stores;
        }
        let (live, users) = (
            LazyCell::new(|| Liveness::find(module, cfg)),
            LazyCell::new(|| Users::of_all(module, cfg)),
        );
        let mut pointers = TrackedPointers::new(module);
        for &variable in variables {
            pointers.track(module, variable, paths.len() as u32);
            paths.push(
                built_in(module, variable)
                    .map(|found| found as u32)
                    .into_iter()
                    .collect(),
            );
        }
        pointers.walk(module, cfg, cfg.blocks(), |found, path| {
            let path = paths[path as usize].clone();
            match found.kind {
                UseKind::Chain | UseKind::Copy => {
                    paths.push(extend_path(module, found, path));
                    return Some(paths.len() as u32 - 1);
                }
                UseKind::Store => stores.push((found, path)),
                UseKind::Declare => {}
                _ if module.op(found.inst) == Op::EmitMeshTasksEXT => {}
                UseKind::Load if module.shape(module.ty(found.inst)) == Shape::Struct => {
                    if !is_stored_back(module, &users, found) {
                        self.note_members(module, &live, found, &path);
                    }
                }
                _ => self.note_read(path),
            }
            None
        });
        stores
    }
}

/// The payloads of a stage, or else its built-ins of one class.
fn variables(module: &Module, stage: PipelineStage, boundary: &Boundary, class: StorageClass) -> Vec<Value> {
    let is_wanted = |&variable: &Value| match boundary.writer.model {
        ExecutionModel::TaskEXT => module.storage_class(variable) == Some(StorageClass::TaskPayloadWorkgroupEXT),
        _ => {
            let inside = module
                .pointee(variable)
                .map_or(Traits::empty(), |ty| module.traits_inside(ty));
            module.storage_class(variable) == Some(class)
                && (module.traits(variable) | inside).contains(Traits::BUILT_IN)
        }
    };
    stage
        .entry_point(module)
        .interface
        .iter()
        .copied()
        .filter(is_wanted)
        .collect()
}

/// DXC copies a payload onto itself before it launches the mesh shaders.
fn is_stored_back(module: &Module, users: &IdMap<Value, Users>, load: Use) -> bool {
    let only_user = users[load.inst].last.filter(|_| users[load.inst].count == 1);
    only_user
        .and_then(|user| module.as_store(user))
        .is_some_and(|store| store.pointer() == load.pointer)
}

/// What stands for a member of a struct in a path.
fn step(module: &Module, ty: Type, index: u32) -> u32 {
    let built_in = module.find_decoration(module.declaration(ty), Some(index), Decoration::BuiltIn);
    built_in.and_then(|params| params.first().copied()).unwrap_or(index)
}

fn extend_path(module: &Module, found: Use, mut path: PartPath) -> PartPath {
    let (Some(chain), Some(mut ty)) = (module.as_chain(found.inst), module.pointee(found.pointer)) else {
        return path;
    };
    for index in chain.indices() {
        let index = module.constant_int(index).unwrap_or(0) as u32;
        if module.shape(ty) == Shape::Struct {
            path.push(step(module, ty, index));
        }
        let Some(member) = module.member_type(ty, index) else {
            break;
        };
        ty = member;
    }
    path
}

/// The kind and size of each type in a payload. Where two differ, the same path may lead to different bytes.
fn outline(module: &Module, variable: Value) -> Option<Vec<(Op, u32)>> {
    let (mut pending, mut outline): (Vec<Type>, _) = (vec![module.pointee(variable)?], Vec::new());
    while let Some(ty) = pending.pop() {
        let declaration = module.declaration(ty);
        let size = module
            .member_count(ty)
            .or(module.numeric(ty).map(|format| format.scalar.width.into()))?;
        outline.push((module.op(declaration), size));
        pending.extend(
            module
                .operands(declaration)
                .filter_map(|operand| module.as_type(operand)),
        );
        if outline.len() + pending.len() > MAX_OUTLINE {
            return None;
        }
    }
    Some(outline)
}
