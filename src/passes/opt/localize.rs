//! Makes Private variables local to the entry points that use them, so that they can be split and promoted.
//!
//! An entry point runs once for each invocation, so it can have a copy of its own. A variable that any other function
//! names has to stay, because its value outlives a call.

use spirv::StorageClass;

use crate::analysis::accesses::{Use, UseKind, uses_in_order};
use crate::analysis::{CallGraph, Cfg};
use crate::diagnostics::Error;
use crate::edit::follow_base_class;
use crate::ir::{Block, DebugOp, Func, Loc, Module, Op, Traits, Type, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::util::{IdMap, IdSet};
use rustc_hash::FxHashMap;

pub(crate) const PASS: Pass = Pass::optimization(
    "localize",
    "turns Private variables into locals of their entry points",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    if unit.module.private_variables.is_empty() {
        return Ok(Progress::Unchanged);
    }
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let uses = uses_in_order(
        module,
        cfg,
        module
            .private_variables
            .iter()
            .copied()
            .filter(|&value| is_candidate(module, value)),
    );
    let pinned = find_pinned(module, cfg, &uses);
    let debug_variables = debug_variables(module);
    let mut locals: FxHashMap<(Func, Value), Value> = FxHashMap::default();
    for &(global, found) in uses.iter().filter(|&&(global, _)| !pinned.contains(global)) {
        if found.pointer == global {
            let func = cfg.function_of(found.block);
            let local = *locals.entry((func, global)).or_insert_with(|| {
                let local = module.local_variable_like(func, global);
                if let (Some(record), Some(entry)) = (debug_variables.get(global), module[func].entry()) {
                    declare_for_debugger(module, record, local, entry);
                }
                local
            });
            module.set_operand(found.inst, found.position, local);
        }
        if matches!(found.kind, UseKind::Chain | UseKind::Copy) {
            follow_base_class(module, found.inst);
        }
    }
    Ok(Progress::from(!locals.is_empty()))
}

fn is_candidate(module: &Module, value: Value) -> bool {
    module.op(value) == Op::Variable
        && module.storage_class(value) == Some(StorageClass::Private)
        && !module.traits(value).contains(Traits::LINKED)
}

/// The variables that another function names, or whose pointers go where their type cannot be changed.
fn find_pinned(module: &Module, cfg: &Cfg, uses: &[(Value, Use)]) -> IdSet<Value> {
    let runs_once = entry_only_functions(module, cfg);
    let mut pinned = IdSet::default();
    for &(variable, found) in uses {
        if found.kind == UseKind::Escape || !runs_once.contains(cfg.function_of(found.block)) {
            pinned.insert(variable);
        }
    }
    pinned
}

fn entry_only_functions(module: &Module, cfg: &Cfg) -> IdSet<Func> {
    let mut is_called = IdSet::new(module.function_count());
    if module.live_functions().len() > 1 {
        let graph = CallGraph::new(module, cfg);
        for &(_, used) in module.live_functions().iter().flat_map(|&func| graph.uses(func)) {
            is_called.insert(used);
        }
    }
    let mut runs_once = IdSet::new(module.function_count());
    for func in module
        .preamble
        .entry_points
        .iter()
        .map(|entry| module.entry_function(entry.function))
    {
        if !is_called.contains(func) && !module.traits(module[func].value).contains(Traits::LINKED) {
            runs_once.insert(func);
        }
    }
    runs_once
}

/// The `DebugGlobalVariable` of each variable.
fn debug_variables(module: &Module) -> IdMap<Value, Option<Value>> {
    const VARIABLE: usize = 9;
    let mut records = IdMap::default();
    for &record in module
        .debug
        .records
        .iter()
        .filter(|&&r| module.is_debug_record(r, DebugOp::DebugGlobalVariable))
    {
        if module.operand_count(record) > VARIABLE + 1 {
            records.set(module.operand(record, VARIABLE), Some(record));
        }
    }
    records
}

/// Describes a former global as a local, with the same name, type, place, scope and flags.
fn declare_for_debugger(module: &mut Module, record: Value, local: Value, entry: Block) {
    let [_, _, name, ty, source, line, column, scope, _linkage, _variable, flags] = module.args(record);
    let variable = module.add_debug_record(
        DebugOp::DebugLocalVariable,
        &[name, ty, source, line, column, scope, flags],
    );
    let expression = module.add_debug_record(DebugOp::DebugExpression, &[]);
    let loc = module[entry]
        .insts()
        .next()
        .map_or(Loc::NONE, |first| module[first].loc);
    module
        .at_end(entry)
        .at(loc)
        .build(Op::DebugDeclare, Type::VOID, &[variable, local, expression]);
}
