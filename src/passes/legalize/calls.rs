//! Finds the calls that are illegal as they stand.

use spirv::{FunctionControl, StorageClass};

use super::required;
use super::rules::{Rules, Violation, is_legal_argument};
use crate::analysis::memory::{self, Region};
use crate::analysis::{CallGraph, Cfg};
use crate::diagnostics::Error;
use crate::edit::{conform_types, update_signature};
use crate::ir::{Cursor, Decorations, Func, Inst, Module, Op, Operands, Traits, Type, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::util::IdSet;

pub(crate) const MARK: Pass = required(
    "legalize-calls",
    "marks the functions that must be inlined to be legal",
    mark,
);

pub(crate) const COPY_ARGUMENTS: Pass = Pass::on_request(
    "copy-arguments",
    "passes a copy of a member or element to a function that is not to be inlined",
    |options| options.legalize.copy_arguments,
    copy_arguments,
);

fn mark(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &unit.module);
    let graph = CallGraph::new(module, cfg);
    let mut rules = Rules::new(module, unit.options);

    // What is wrong with these depends on the arguments, which may come from any of the callers above.
    let mut needed = IdSet::new(module.function_count());
    for (func, blocks) in cfg.functions() {
        use Violation::{Interpolant, Offset, QueryCopy, Texel};
        let needs_context = |inst| {
            matches!(rules.violation(inst), Some(Interpolant | Offset | QueryCopy | Texel))
                || module.op(inst) == Op::BeginInvocationInterlockEXT
        };
        if blocks.iter().flat_map(|&block| module.code(block)).any(needs_context) {
            needed.insert(func);
        }
    }
    for &func in graph.callees_first() {
        if graph.uses(func).iter().any(|&(_, callee)| needed.contains(callee)) {
            needed.insert(func);
        }
    }

    // A parameter of an inlined function becomes its argument, which may be anything.
    let mut is_substituted = IdSet::default();
    for &func in graph.callees_first().iter().rev() {
        let is_illegal = |argument| is_substituted.contains(argument) || !is_legal_argument(module, argument);
        let mut arguments = graph.users(func).iter().flat_map(|&call| module.operands_from(call, 1));
        let mut signature = module[func].params.iter().copied().chain([module[func].value]);
        if arguments.any(is_illegal) || signature.any(|value| rules.hides_resource(value)) {
            needed.insert(func);
        }
        if needed.contains(func) {
            for &call in graph.users(func) {
                for (argument, &param) in module.operands_from(call, 1).zip(&module[func].params) {
                    if is_substituted.contains(argument) || !is_legal_argument(module, argument) {
                        is_substituted.insert(param);
                    }
                }
            }
        }
    }

    let (mut changed, mut returns_through_parameter) = (false, IdSet::default());
    for &func in graph.callees_first() {
        if needed.contains(func) && unit.module[func].entry().is_some() && !graph.users(func).is_empty() {
            let control = &mut unit.module[func].control;
            *control = *control & !FunctionControl::DONT_INLINE.bits() | FunctionControl::INLINE.bits();
            changed = true;
            let result = unit.module.ty(unit.module[func].value);
            let is_exported = unit.module.traits(unit.module[func].value).contains(Traits::LINKED);
            if !is_exported && result != Type::VOID && !unit.module.is_plain_data(result) {
                returns_through_parameter.insert(func);
            }
        }
    }
    if graph
        .callees_first()
        .iter()
        .any(|&func| returns_through_parameter.contains(func))
    {
        return_through_parameters(&mut unit.module, cfg, &returns_through_parameter);
    }
    Ok(Progress::from(changed))
}

/// Gives functions an `out` parameter in place of their result, since inlining joins returns only if they give data.
fn return_through_parameters(module: &mut Module, cfg: &Cfg, wanted: &IdSet<Func>) {
    for (func, blocks) in cfg.functions() {
        for &block in blocks {
            module.rebuild_body(block, |cursor, inst| {
                if cursor.module.callee(inst).is_some_and(|callee| wanted.contains(callee)) {
                    let result = cursor.module.local_variable(func, cursor.module.ty(inst), None);
                    let operands: Operands = cursor.module.operands(inst).chain([result]).collect();
                    cursor.build(Op::FunctionCall, Type::VOID, &operands);
                    cursor.module.rewrite(inst, Op::Load, &[result]);
                }
                cursor.keep(inst);
            });
        }
        if !wanted.contains(func) {
            continue;
        }
        let value = module[func].value;
        let pointer = module.pointer_type(StorageClass::Function, module.ty(value));
        let result = module.add(Inst::new(Op::FunctionParameter, pointer), &[]);
        module[func].params.push(result);
        (module[value].ty, module[value].decorations) = (Type::VOID, Decorations::NONE);
        update_signature(module, func);
        for &block in blocks {
            if module.ending(block) == Op::ReturnValue {
                let returned = module.operand(module[block].terminator, 0);
                module.at_end(block).store(result, returned);
                module.rewrite(module[block].terminator, Op::Return, &[]);
            }
        }
    }
}

/// Copies in and out, as HLSL defines `inout`, for the functions that have no body here or are marked `[noinline]`.
fn copy_arguments(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let before = module.value_count();
    for (func, blocks) in cfg.functions() {
        for &block in blocks {
            module.rebuild_body(block, |cursor, inst| {
                let stays = |callee: Func| {
                    let callee = &cursor.module[callee];
                    callee.entry().is_none() || callee.control & FunctionControl::DONT_INLINE.bits() != 0
                };
                if cursor.module.callee(inst).is_some_and(stays) {
                    call_with_copies(cursor, func, inst);
                } else {
                    cursor.keep(inst);
                }
            });
        }
    }
    let changed = module.value_count() > before;
    if changed {
        conform_types(module, cfg);
    }
    Ok(Progress::from(changed))
}

fn call_with_copies(cursor: &mut Cursor, caller: Func, call: Value) {
    let mut copies = Vec::new();
    for position in 1..cursor.module.operand_count(call) {
        let argument = cursor.module.operand(call, position);
        let Some(pointee) = cursor.module.pointee(argument) else {
            continue;
        };
        if is_legal_argument(cursor.module, argument)
            || cursor.module.storage_class(argument) != Some(StorageClass::Function)
            || !cursor.module.is_plain_data(pointee)
        {
            continue;
        }
        let original = without_cast(cursor.module, argument);
        let copy = cursor.module.local_variable(caller, pointee, None);
        let value = cursor.load(argument);
        cursor.store(copy, value);
        cursor.module.set_operand(call, position, copy);
        if memory::pointer_access(cursor.module, original).region != Region::Constant {
            copies.push((argument, copy));
        }
    }
    cursor.keep(call);
    for (argument, copy) in copies {
        let value = cursor.load(copy);
        cursor.store(argument, value);
    }
}

fn without_cast(module: &Module, pointer: Value) -> Value {
    if module.op(pointer) == Op::Bitcast {
        module.operand(pointer, 0)
    } else {
        pointer
    }
}
