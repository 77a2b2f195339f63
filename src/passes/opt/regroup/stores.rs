//! Joins a run of stores that between them write every component of one output or local vector.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::memory::{self, Region};
use crate::fold::{FloatRules, build_folded};
use crate::ir::{Block, Cursor, Effect, Module, Op, Operands, Shape, Traits, Type, Value};
use crate::passes::Progress;

/// The most components of a vector.
const MAX_COMPONENTS: usize = 4;

/// What one store writes.
struct Write {
    /// The base and indices that lead to the vector.
    path: Operands,
    ty: Type,
    region: Region,
    /// `None` for the whole vector.
    lane: Option<u32>,
}

/// Stores to one vector, with nothing between them that could see it.
struct StoreRun {
    target: Write,
    stores: SmallVec<[(Value, Option<u32>); 4]>,
}

/// Whether a store is of a scalar, through a chain, and to memory that may qualify.
#[inline]
pub(super) fn is_candidate(module: &Module, store: Value) -> bool {
    use spirv::StorageClass::{Function, Output};
    matches!(module.storage_class(module.operand(store, 0)), Some(Function | Output))
        && describe(module, store).is_some_and(|write| write.lane.is_some())
}

/// What an instruction writes, if it is a store of a vector or a component that may be joined with others.
fn describe(module: &Module, inst: Value) -> Option<Write> {
    let store = module.as_store(inst)?;
    let (pointer, value) = (store.pointer(), store.object());
    let (numeric, access) = (module.numeric_of(value)?, memory::access(module, inst));
    if !matches!(access.region, Region::Local | Region::Output) || !access.is_plain {
        return None;
    }
    // A conversion with a rounding mode has to be stored as it is.
    if !module.is_plain_data(module.ty(value)) || module.traits(value).contains(Traits::OTHER) {
        return None;
    }
    // The joined store would lose what is said of this one.
    if module.op(pointer).is_access_chain() && (module.operand_count(inst) > 2 || !module.traits(pointer).is_empty()) {
        return None;
    }
    let mut path = path_of(module, pointer);
    if numeric.lanes > 1 {
        return Some(Write {
            path,
            ty: module.ty(value),
            region: access.region,
            lane: None,
        });
    }
    let lane = module.constant_int(path.pop()?)?;
    let (&base, indices) = path.split_first()?;
    let ty = module.indexed_pointee(base, indices.iter().copied())?;
    let is_component = matches!(module.shape(ty), Shape::Vector { count, .. } if lane < count.into());
    is_component.then_some(Write {
        path,
        ty,
        region: access.region,
        lane: Some(lane as u32),
    })
}

pub(super) fn join(module: &mut Module, floats: FloatRules, block: Block) -> Progress {
    let runs = find_runs(module, block);
    if runs.is_empty() {
        return Progress::Unchanged;
    }
    let is_repeated = is_accessed_again(module, block, &runs);
    let mut stores = runs
        .iter()
        .flat_map(|run| run.stores.iter().map(move |&(store, _)| (store, run)))
        .peekable();
    module.rebuild_body(block, |cursor, inst| {
        match stores.next_if(|&(store, _)| store == inst) {
            Some((_, run)) if run.stores.last().is_some_and(|&(last, _)| last == inst) => {
                run.store_whole(cursor, floats, inst);
            }
            Some(_) => {}
            None => {
                cursor.keep(inst);
            }
        }
    });
    if is_repeated {
        Progress::Unfinished
    } else {
        Progress::Changed
    }
}

/// Whether a vector that a run writes is also loaded whole in its block, or is written by a second run. That can then share
/// the value or the pointer of the joined store.
fn is_accessed_again(module: &Module, block: Block, runs: &[StoreRun]) -> bool {
    let paths: FxHashSet<&[Value]> = runs.iter().map(|run| &run.target.path[..]).collect();
    let mut loads = module[block].body.iter().filter_map(|&inst| module.as_load(inst));
    paths.len() < runs.len() || loads.any(|load| paths.contains(&path_of(module, load.pointer())[..]))
}

/// The base and indices of a pointer.
fn path_of(module: &Module, pointer: Value) -> Operands {
    if module.op(pointer).is_access_chain() {
        module.operands(pointer).collect()
    } else {
        Operands::from_slice(&[pointer])
    }
}

/// The runs that cover their vector, in order.
fn find_runs(module: &Module, block: Block) -> Vec<StoreRun> {
    let (mut runs, mut is_open): (Vec<StoreRun>, bool) = (Vec::new(), false);
    for &inst in &module[block].body {
        let effect = module.op(inst).effect();
        let open = runs.last_mut().filter(|_| is_open);
        if let Some(target) = describe(module, inst) {
            let store = (inst, target.lane);
            match open.filter(|run| run.target.path == target.path) {
                Some(run) => run.stores.push(store),
                None => runs.push(StoreRun {
                    target,
                    stores: [store][..].into(),
                }),
            }
            is_open = true;
        } else if let Some(run) = open {
            is_open = match effect {
                Effect::Load | Effect::Store => {
                    let access = memory::access(module, inst);
                    access.is_plain && (access.region != run.target.region || run.is_apart_from(module, inst))
                }
                Effect::Pure | Effect::Guarded | Effect::Derivative | Effect::Marker => true,
                _ => matches!(effect, Effect::ImageRead | Effect::ImplicitSample),
            };
        }
    }
    runs.retain(|run| run.stores.len() > 1 && run.is_complete(module));
    runs
}

impl StoreRun {
    /// Whether a load or a store touches none of the components that have been written so far.
    fn is_apart_from(&self, module: &Module, access: Value) -> bool {
        let pointer = module.operand(access, 0);
        self.stores.len() < MAX_COMPONENTS
            && self
                .stores
                .iter()
                .all(|&(store, _)| memory::are_disjoint(module, module.operand(store, 0), pointer))
    }

    fn is_complete(&self, module: &Module) -> bool {
        let is_written = |lane| {
            self.stores
                .iter()
                .any(|&(_, written)| written.is_none_or(|written| written == lane))
        };
        (0..module.member_count(self.target.ty).unwrap_or(0)).all(is_written)
    }

    /// What the stores leave in the vector.
    fn build_vector(&self, cursor: &mut Cursor, floats: FloatRules) -> Value {
        let (ty, mut whole, mut lanes) = (self.target.ty, None, SmallVec::<[(u32, Value); 4]>::new());
        for &(store, lane) in &self.stores {
            let [_, value] = cursor.module.args(store);
            lanes.retain(|&mut (earlier, _)| lane.is_some_and(|lane| lane != earlier));
            match lane {
                Some(lane) => lanes.push((lane, value)),
                None => whole = Some(value),
            }
        }
        lanes.sort_unstable();
        let Some(mut vector) = whole else {
            let parts: Operands = lanes.iter().map(|&(_, value)| value).collect();
            return build_folded(cursor, floats, Op::CompositeConstruct, ty, &parts);
        };
        for (lane, value) in lanes {
            let operands = [value, vector, cursor.module.literal(lane)];
            vector = build_folded(cursor, floats, Op::CompositeInsert, ty, &operands);
        }
        vector
    }

    fn store_whole(&self, cursor: &mut Cursor, floats: FloatRules, last: Value) {
        let (path, ty) = (&self.target.path, self.target.ty);
        let vector = self.build_vector(cursor, floats);
        let mut pointer = path[0];
        if path.len() > 1 {
            let class = cursor
                .module
                .storage_class(pointer)
                .expect("a path starts with a pointer");
            let pointer_type = cursor.module.pointer_type(class, ty);
            pointer = build_folded(cursor, floats, Op::AccessChain, pointer_type, path);
        }
        cursor.module.set_operands(last, &[pointer, vector]);
        cursor.keep(last);
    }
}
