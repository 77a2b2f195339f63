//! Loads only the members that are used of a struct or an array.
//!
//! A member is loaded where it is extracted, if that is in the same block with no write in between. Otherwise it is
//! loaded where the whole was.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv::{Decoration, MemoryAccess, StorageClass};

use crate::analysis::Cfg;
use crate::analysis::memory::{self, Regions};
use crate::diagnostics::Error;
use crate::ir::{Block, Cursor, Module, Op, Operands, Type, Value};
use crate::passes::{Progress, Unit};
use crate::util::IdMap;

/// Indices into structs and arrays. It stops at a matrix or a vector, which is loaded whole.
type MemberPath = SmallVec<[u32; 4]>;

/// The loads that are used only by extracts, directly or through logical copies, each with those extracts.
type Extracts = FxHashMap<Value, Vec<Value>>;

pub(super) fn run(unit: &mut Unit) -> Result<Progress, Error> {
    Ok(narrow(unit, is_worth_narrowing, reads_little))
}

/// Narrows the loads that spirv-opt would, whether or not that makes the module smaller.
pub(super) fn run_on_request(unit: &mut Unit) -> Result<Progress, Error> {
    let threshold = unit.options.resources.load_threshold.unwrap_or(0.0);
    let is_candidate = |module: &Module, inst| {
        use StorageClass::{Input, Uniform, UniformConstant};
        is_aggregate_load(module, inst)
            && matches!(
                module.storage_class(module.operand(inst, 0)),
                Some(Uniform | UniformConstant | Input)
            )
    };
    let is_wanted = |module: &Module, load, extracts: &[Value]| {
        let first_index = |&extract: &Value| member(module, load, extract).0.first().copied();
        let used: FxHashSet<Option<u32>> = extracts.iter().map(first_index).collect();
        let all = module.member_count(module.ty(load)).unwrap_or(u32::MAX);
        !used.contains(&None) && (threshold >= 1.0 || (used.len() as f64) < threshold * f64::from(all))
    };
    Ok(narrow(unit, is_candidate, is_wanted))
}

/// `is_wanted` decides on a load for which `is_candidate` holds, given the extracts that are its only users.
fn narrow(
    unit: &mut Unit,
    is_candidate: impl Fn(&Module, Value) -> bool,
    is_wanted: impl Fn(&Module, Value, &[Value]) -> bool,
) -> Progress {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut insts = cfg.blocks().iter().flat_map(|&block| &module[block].body);
    if !insts.any(|&inst| is_candidate(module, inst)) {
        return Progress::Unchanged;
    }
    let (mut extracts, blocks) = find_extracts(module, cfg, is_candidate);
    extracts.retain(|&load, extracts| is_wanted(module, load, extracts));
    if extracts.is_empty() {
        return Progress::Unchanged;
    }
    for block in blocks {
        let in_place = find_in_place(module, block, &extracts);
        module.rebuild_body(block, |cursor, inst| {
            if let Some(&load) = in_place.get(&inst) {
                load_member(cursor, load, inst);
            }
            for &extract in extracts.get(&inst).into_iter().flatten() {
                if !in_place.contains_key(&extract) {
                    load_member(cursor, inst, extract);
                }
            }
            cursor.keep(inst);
        });
    }
    Progress::Changed
}

/// The extracts of a block that would read the same from memory as their load has, each with that load.
fn find_in_place(module: &Module, block: Block, extracts: &Extracts) -> FxHashMap<Value, Value> {
    let (mut in_place, mut since_write) = (FxHashMap::default(), FxHashMap::default());
    for &inst in &module[block].body {
        if memory::writes(module, inst) != Regions::NONE {
            // Clearing would take as long as the table has ever been.
            since_write = FxHashMap::default();
        } else if let Some(extracts) = extracts.get(&inst) {
            since_write.extend(extracts.iter().map(|&extract| (extract, inst)));
        } else if let Some(&load) = since_write.get(&inst) {
            in_place.insert(inst, load);
        }
    }
    in_place
}

#[inline(always)]
fn is_aggregate_load(module: &Module, inst: Value) -> bool {
    // Loads are common and aggregates are not, so the type is the test that a processor can predict.
    module.is_aggregate(module.ty(inst)) && module.op(inst) == Op::Load && memory::is_plain_transfer(module, inst)
}

#[inline(always)]
fn is_worth_narrowing(module: &Module, inst: Value) -> bool {
    is_aggregate_load(module, inst)
        && module.is_plain_data(module.ty(inst))
        && module.storage_class(module.operand(inst, 0)) != Some(StorageClass::Input)
}

/// Also gives the blocks that have candidates.
fn find_extracts(module: &Module, cfg: &Cfg, is_candidate: impl Fn(&Module, Value) -> bool) -> (Extracts, Vec<Block>) {
    let mut load_of: IdMap<Value, Option<Value>> = IdMap::new(module.value_count());
    let mut extracts = Extracts::default();
    let (mut used_whole, mut blocks) = (Vec::new(), Vec::new());
    for &block in cfg.blocks() {
        for inst in module.code(block) {
            match module.op(inst) {
                Op::Load if is_candidate(module, inst) => {
                    load_of[inst] = Some(inst);
                    blocks.push(block);
                }
                Op::CopyLogical => load_of[inst] = load_of[module.operand(inst, 0)],
                Op::CompositeExtract => {
                    if let Some(load) = load_of[module.operand(inst, 0)] {
                        extracts.entry(load).or_default().push(inst);
                    }
                }
                _ if module.takes_only_numbers(inst) => {}
                _ => note_whole_uses(module, inst, &load_of, &mut used_whole),
            }
        }
        if module.ending(block) == Op::ReturnValue {
            note_whole_uses(module, module[block].terminator, &load_of, &mut used_whole);
        }
    }
    for &phi in cfg.blocks().iter().flat_map(|&block| &module[block].phis) {
        if module.is_aggregate(module.ty(phi)) {
            note_whole_uses(module, phi, &load_of, &mut used_whole);
        }
    }
    for load in used_whole {
        extracts.remove(&load);
    }
    blocks.dedup();
    (extracts, blocks)
}

#[inline]
fn note_whole_uses(module: &Module, user: Value, load_of: &IdMap<Value, Option<Value>>, used_whole: &mut Vec<Value>) {
    for operand in module.operands(user) {
        if let Some(load) = load_of[operand] {
            used_whole.push(load);
        }
    }
}

/// Whether at most half of what is loaded is used. Each member takes an access chain, so more would not be smaller.
fn reads_little(module: &Module, load: Value, extracts: &[Value]) -> bool {
    let members: FxHashSet<(MemberPath, Type)> =
        extracts.iter().map(|&extract| member(module, load, extract)).collect();
    let used = members.iter().map(|&(_, ty)| module.leaf_count(ty)).sum::<usize>();
    !members.iter().any(|(path, _)| path.is_empty()) && used.saturating_mul(2) <= module.leaf_count(module.ty(load))
}

/// The part of a load that an extract reads from, with its type.
fn member(module: &Module, load: Value, extract: Value) -> (MemberPath, Type) {
    let (mut path, mut ty) = (MemberPath::new(), module.ty(load));
    for index in module.literal_operands(extract, 1) {
        match module.member_type(ty, index) {
            Some(inner) if module.is_aggregate(ty) => ty = inner,
            _ => break,
        }
        path.push(index);
    }
    (path, ty)
}

fn load_member(cursor: &mut Cursor, load: Value, extract: Value) {
    let (path, ty) = member(cursor.module, load, extract);
    let whole = cursor.module.operand(load, 0);
    let pointer = cursor.member_pointer(whole, &path);
    cursor.module[pointer].decorations = cursor.module.decorations_only(whole, Decoration::NonUniform);

    let mut operands: Operands = cursor.module.operands(load).collect();
    operands[0] = pointer;
    let transfer = cursor.module.as_transfer(load).expect("it is a load");
    if transfer.memory_access().contains(MemoryAccess::ALIGNED) {
        let offsets = offsets_or(cursor.module, cursor.module.ty(load), &path);
        let alignment = 1
            << (cursor.module.literal_operand(load, 2) | offsets)
                .trailing_zeros()
                .min(31);
        operands[2] = cursor.module.literal(alignment);
    }
    let part = cursor.build(Op::Load, ty, &operands);

    let module = &mut *cursor.module;
    module[part].decorations = module.decorations_only(load, Decoration::NonUniform);
    let mut operands = Operands::from_slice(&[part]);
    operands.extend(module.operands(extract).skip(1 + path.len()));
    let op = match operands.len() {
        1 if module.ty(extract) == ty => Op::CopyObject,
        1 => Op::CopyLogical,
        _ => Op::CompositeExtract,
    };
    module.rewrite(extract, op, &operands);
}

/// The bits of all the offsets along a path. Their sum is aligned to the lowest of them.
fn offsets_or(module: &Module, mut ty: Type, path: &[u32]) -> u32 {
    let mut bits = 0;
    for &index in path {
        let declaration = module.declaration(ty);
        bits |= match module.find_decoration(declaration, Some(index), Decoration::Offset) {
            Some(offset) => offset.first().copied().unwrap_or(0),
            None => {
                let stride = module.decoration_number(declaration, Decoration::ArrayStride);
                stride.unwrap_or(0).wrapping_mul(index)
            }
        };
        ty = module.member_type(ty, index).expect("the member exists");
    }
    bits
}
