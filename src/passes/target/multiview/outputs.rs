//! Checks that shared outputs are the same in every view, and stores all outputs at the exit.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

use super::capture::{CapturedOutput, OutputKind, Part, is_output};
use super::stages::{add_built_in, require_view_index};
use super::{Cause, Lowering, MultiviewObstacle, Refusable};
use crate::analysis::memory::root;
use crate::analysis::memory::written_pointer;
use crate::analysis::uniformity::Divergence;
use crate::ir::{self, Block, Func, Module, Op, Value};
use crate::passes::remarks::describe_varying;

/// The shared outputs that depend on the view, each with an instruction that shows it.
pub(super) fn dependent(
    module: &Module,
    divergence: &Divergence,
    outputs: &[CapturedOutput],
    blocks: &[Block],
) -> impl Iterator<Item = (Part, Value)> {
    let shared = outputs.iter().filter(|output| output.role == OutputKind::Shared);
    let captured = shared.map(|output| (output.part, module.operand(output.store, 1)));
    let in_place = blocks.iter().flat_map(|&block| module.code(block)).filter_map(|inst| {
        let pointer = written_pointer(module, inst).filter(|&pointer| is_output(module, pointer))?;
        Some((
            Part {
                variable: root(module, pointer),
                member: None,
            },
            inst,
        ))
    });
    captured.chain(in_place).filter(|&(_, value)| divergence.varies(value))
}

pub(super) fn check_shared(
    module: &Module,
    divergence: &Divergence,
    outputs: &[CapturedOutput],
    blocks: &[Block],
) -> Refusable {
    let Some((part, culprit)) = dependent(module, divergence, outputs, blocks).next() else {
        return Ok(());
    };
    let message = match part.built_in(module) {
        Some(built_in) => format!("{built_in:?} depends on ViewIndex, and of the built-ins only Position may"),
        None => {
            let name = describe_varying(module, part.variable);
            format!("{name} depends on ViewIndex, and is not listed as per-view")
        }
    };
    Err(MultiviewObstacle::new(Cause::ViewIndex, message).at(module, culprit))
}

/// `values` has, for each of the lowering's outputs, its value in each view.
pub(super) fn store_all(module: &mut Module, lowering: &Lowering, exits: &[(Func, Block)], values: &[Vec<Value>]) {
    let exits: FxHashMap<Func, Block> = exits.iter().copied().collect();
    let mut spare_view_index = None;
    for (output, values) in lowering.outputs.iter().zip(values) {
        let (exit, Part { variable, member }) = (exits[&output.func], output.part);
        if let Some(array) = lowering.layout.array_of(variable) {
            for (position, &value) in (0..).zip(values) {
                store(module, exit, array, &[&[position], member.as_slice()].concat(), value);
            }
            continue;
        }
        let mut value = values[0];
        if output.role == OutputKind::Position {
            let entries = lowering.stages.entries_of(output.func);
            let array = add_position_array(module, lowering, output.part, module.ty(value), entries);
            for (view, &value) in lowering.views.numbers().zip(values) {
                store(module, exit, array, &[view], value);
            }
            // A driver may use either form of the position, so both have to be right.
            if values.iter().any(|&other| other != value) {
                let view_index = require_view_index(module, entries[0], &mut spare_view_index);
                value = pick_by_view(module, lowering, exit, view_index, values);
            }
        }
        store(module, exit, variable, member.as_slice(), value);
    }
}

fn store(module: &mut Module, block: Block, variable: Value, indices: &[u32], value: Value) {
    let mut cursor = module.at_end(block);
    let pointer = cursor.member_pointer(variable, indices);
    cursor.store(pointer, value);
}

/// Unlike the arrays of varyings, this one is indexed by the view's number.
fn add_position_array(
    module: &mut Module,
    lowering: &Lowering,
    position: Part,
    ty: ir::Type,
    entries: &[usize],
) -> Value {
    let ty = module.array_type(ty, lowering.views.0.ilog2() + 1);
    let array = add_built_in(module, StorageClass::Output, ty, BuiltIn::PositionPerViewNV);
    if position.decoration(module, Decoration::Invariant).is_some() {
        module.edit_decorations(array, |list| list.push(ir::Decoration::new(Decoration::Invariant, &[])));
    }
    for &entry in entries {
        module.preamble.entry_points[entry].interface.push(array);
    }
    module.preamble.require_capability(Capability::PerViewAttributesNV);
    module
        .preamble
        .require_extension("SPV_NVX_multiview_per_view_attributes");
    array
}

/// Selects the value of the view that the invocation runs for.
fn pick_by_view(module: &mut Module, lowering: &Lowering, block: Block, view_index: Value, values: &[Value]) -> Value {
    let boolean = module.bool_type();
    let mut cursor = module.at_end(block);
    let current = cursor.load(view_index);
    let mut picked = values[0];
    for (view, &value) in lowering.views.numbers().zip(values).skip(1) {
        let number = cursor.module.constant(cursor.module.ty(current), view.into());
        let is_current = cursor.build(Op::IEqual, boolean, &[current, number]);
        picked = cursor.select(is_current, value, picked);
    }
    picked
}
