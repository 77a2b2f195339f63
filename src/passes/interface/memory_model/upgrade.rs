//! Moves a module to the Vulkan memory model, where `Coherent` and `Volatile` are said by each access.
//!
//! It runs after all optimization, which reads the decorations, and which would take each access of shared memory for
//! synchronization once it has its new operands.

use spirv::{
    Capability, ExecutionModel, ImageOperands, MemoryAccess, MemoryModel, MemorySemantics, Scope, StorageClass,
};

use super::MemoryOperands;
use super::attributes::{MemoryQualifiers, QualifiedValues};
use crate::analysis::{CallGraph, Cfg};
use crate::diagnostics::Error;
use crate::ir::{Cursor, Decorations, Effect, Func, Inst, Module, Op, Operands, Type, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::spv::version;
use crate::util::IdSet;

pub(crate) const UPGRADE: Pass = Pass::on_request(
    "upgrade-memory-model",
    "moves the module to the Vulkan memory model",
    |options| options.rewrites.upgrade_memory_model,
    run,
);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Read,
    Write,
}

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    if module.preamble.memory_model[1] == MemoryModel::Vulkan as u32 {
        return Ok(Progress::Unchanged);
    }
    let has_untyped_copy = |&block| module.code(block).any(|inst| is_untyped_copy(module, inst));
    if cfg.blocks().iter().any(has_untyped_copy) {
        return Err(Error::Refused(
            "the memory model cannot be upgraded for a copy between untyped pointers".into(),
        ));
    }
    declare_model(module);
    for &block in cfg.blocks() {
        module.rebuild_body(block, |cursor, inst| match cursor.module.op(inst) {
            Op::Modf => split_off_store(cursor, inst, Op::ModfStruct),
            Op::Frexp => split_off_store(cursor, inst, Op::FrexpStruct),
            Op::CopyMemory => split_copy(cursor, inst),
            _ => {
                cursor.keep(inst);
            }
        });
    }
    let qualified = QualifiedValues::new(module, cfg);
    let in_tessellation_control = tessellation_control_functions(module, cfg);
    for (func, blocks) in cfg.functions() {
        for &block in blocks {
            for inst in module[block].body.clone() {
                upgrade_access(module, &qualified, inst);
                upgrade_synchronization(module, &qualified, inst, in_tessellation_control.contains(func));
            }
        }
    }
    for value in module.all_values() {
        if module[value].decorations != Decorations::NONE {
            module.edit_decorations(value, |list| {
                list.retain(|found| MemoryQualifiers::of(found).is_empty())
            });
        }
    }
    Ok(Progress::Changed)
}

fn declare_model(module: &mut Module) {
    let preamble = &mut module.preamble;
    preamble.memory_model[1] = MemoryModel::Vulkan as u32;
    preamble.require_capability(Capability::VulkanMemoryModel);
    if !preamble.is_at_least(5) {
        preamble.require_extension("SPV_KHR_vulkan_memory_model");
    }
    // The extension needs this version, which every device that has the extension takes.
    preamble.version = preamble.version.max(version(3));
}

/// `Modf` and `Frexp` write through a pointer, and have no room for memory operands.
fn split_off_store(cursor: &mut Cursor, inst: Value, op: Op) {
    let module = &mut *cursor.module;
    let [number, pointer] = module.args(inst);
    let stored = module.pointee(pointer).unwrap_or(module.ty(inst));
    let members = [module.ty(inst), stored].map(|ty| module.declaration(ty));
    let declaration = module.add(Inst::new(Op::TypeStruct, Type::VOID), &members);
    let ty = module.declare_type(declaration);
    let both = cursor.build(op, ty, &[number]);
    let [first, second] = [0, 1].map(|member| cursor.extract(both, member));
    cursor.store(pointer, second);
    cursor.module.replace(inst, first);
}

fn is_untyped_copy(module: &Module, inst: Value) -> bool {
    if module.op(inst) == Op::CopyMemory {
        let [target, source] = module.args(inst).map(|pointer| module.pointee(pointer));
        return target.is_none() || target != source;
    }
    module.op(inst).opcode() == spirv::Op::CopyMemorySized as u16
}

fn tessellation_control_functions(module: &Module, cfg: &Cfg) -> IdSet<Func> {
    let calls = CallGraph::new(module, cfg);
    let entries = module.preamble.entry_points.iter();
    let mut reached: IdSet<Func> = entries
        .filter(|entry| entry.model == ExecutionModel::TessellationControl)
        .map(|entry| module.entry_function(entry.function))
        .collect();
    for &func in calls.callees_first().iter().rev() {
        if reached.contains(func) {
            reached.extend(calls.uses(func).iter().map(|&(_, callee)| callee));
        }
    }
    reached
}

fn upgrade_access(module: &mut Module, qualified: &QualifiedValues, inst: Value) {
    let (direction, leading) = match module.op(inst) {
        Op::Load => (Direction::Read, 1),
        Op::Store => (Direction::Write, 2),
        Op::CooperativeMatrixLoadNV => (Direction::Read, 3),
        Op::CooperativeMatrixStoreNV => (Direction::Write, 4),
        Op::ImageRead | Op::ImageSparseRead => return upgrade_texel(module, qualified, inst, Direction::Read),
        Op::ImageWrite => return upgrade_texel(module, qualified, inst, Direction::Write),
        _ => return,
    };
    let pointer = module.operand(inst, 0);
    MemoryOperands::edit(module, inst, leading, |module, set| {
        qualify(module, qualified, set, pointer, direction);
    });
}

fn qualify(
    module: &mut Module,
    qualified: &QualifiedValues,
    set: &mut MemoryOperands,
    pointer: Value,
    direction: Direction,
) {
    use StorageClass::*;
    let qualifiers = qualified.of(module, pointer);
    let scope = match module.storage_class(pointer) {
        // What an image variable says is meant for its texels.
        Some(UniformConstant) => return,
        Some(Workgroup) => Some(Scope::Workgroup),
        Some(Uniform | StorageBuffer | PhysicalStorageBuffer | Image)
            if qualifiers.contains(MemoryQualifiers::COHERENT) =>
        {
            Some(Scope::QueueFamily)
        }
        _ => None,
    };
    if qualifiers.contains(MemoryQualifiers::VOLATILE) {
        set.mask |= MemoryAccess::VOLATILE;
    }
    let Some(scope) = scope else { return };
    let (bit, parameter) = match direction {
        Direction::Read => (MemoryAccess::MAKE_POINTER_VISIBLE, &mut set.visible_scope),
        Direction::Write => (MemoryAccess::MAKE_POINTER_AVAILABLE, &mut set.available_scope),
    };
    *parameter = Some(module.constant_u32(scope as u32));
    set.mask |= bit | MemoryAccess::NON_PRIVATE_POINTER;
}

/// A copy becomes a load and a store, as one set of memory operands may not fit both its pointers, and two need SPIR-V 1.4.
fn split_copy(cursor: &mut Cursor, copy: Value) {
    let module = &mut *cursor.module;
    let [target, source] = module.args(copy);
    let mut rest = module.operands_from(copy, 2).peekable();
    let of_target = MemoryOperands::take(module, &mut rest);
    let of_source = if rest.peek().is_some() {
        MemoryOperands::take(module, &mut rest)
    } else {
        of_target
    };
    drop(rest);
    let load = cursor.load(source);
    let store = cursor.store(target, load);
    MemoryOperands::edit(cursor.module, load, 1, |_, set| *set = of_source);
    MemoryOperands::edit(cursor.module, store, 2, |_, set| *set = of_target);
}

fn upgrade_texel(module: &mut Module, qualified: &QualifiedValues, inst: Value, direction: Direction) {
    let Some(access) = module.as_image_access(inst) else {
        return;
    };
    let qualifiers = qualified.of(module, access.image());
    if qualifiers.is_empty() {
        return;
    }
    let mut mask = access.image_operands();
    let position = access.mask_position().unwrap_or(module.operand_count(inst));
    let mut operands: Operands = module.operands(inst).collect();
    if qualifiers.contains(MemoryQualifiers::VOLATILE) {
        mask |= ImageOperands::VOLATILE_TEXEL;
    }
    if position < operands.len() {
        operands.remove(position);
    }
    // No operand of a read or write has a higher bit than the scope, so that comes last.
    if qualifiers.contains(MemoryQualifiers::COHERENT) {
        mask |= ImageOperands::NON_PRIVATE_TEXEL;
        mask |= match direction {
            Direction::Read => ImageOperands::MAKE_TEXEL_VISIBLE,
            Direction::Write => ImageOperands::MAKE_TEXEL_AVAILABLE,
        };
        operands.push(module.constant_u32(Scope::QueueFamily as u32));
    }
    operands.insert(position, module.literal(mask.bits()));
    module.set_operands(inst, &operands);
}

fn upgrade_synchronization(module: &mut Module, qualified: &QualifiedValues, inst: Value, shares_outputs: bool) {
    let op = module.op(inst);
    if op.effect() != Effect::Synchronizes {
        return;
    }
    let is_atomic = op.name().is_some_and(|name| name.starts_with("Atomic"));
    let (scope, semantics) = match op {
        Op::MemoryBarrier => (0, 1..2),
        Op::AtomicCompareExchange => (1, 2..4),
        _ if is_atomic || op == Op::ControlBarrier => (1, 2..3),
        _ => return,
    };
    // Device scope meant the queue family. It now means more, and needs a feature of its own.
    edit_constant(module, inst, scope, |scope| {
        if scope == Scope::Device as u32 {
            Scope::QueueFamily as u32
        } else {
            scope
        }
    });
    let is_volatile = is_atomic
        && qualified
            .of(module, module.operand(inst, 0))
            .contains(MemoryQualifiers::VOLATILE);
    for position in semantics {
        edit_constant(module, inst, position, |bits| {
            let mut semantics = MemorySemantics::from_bits_retain(bits);
            let orders = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
            if op == Op::ControlBarrier && shares_outputs && semantics.intersects(orders) {
                semantics |= MemorySemantics::OUTPUT_MEMORY;
            }
            if is_volatile {
                semantics |= MemorySemantics::VOLATILE;
            }
            semantics.bits()
        });
    }
}

/// Changes an operand, if it is a known number.
fn edit_constant(module: &mut Module, inst: Value, position: usize, edit: impl FnOnce(u32) -> u32) {
    let old = module.operand(inst, position);
    if let Some(number) = module.constant_int(old) {
        let new = module.constant(module.ty(old), edit(number as u32).into());
        module.set_operand(inst, position, new);
    }
}
