//! How many blocks have run, out of those that some input could reach.
//!
//! Unoptimized shaders are full of branches on constants. What lies behind the side that such a branch never takes is
//! no gap in the testing, so it is not counted.

use super::Coverage;
use super::program::Program;
use crate::ir::{Block, Effect, Func, Module, Op, Value};
use crate::util::{IdMap, IdSet};

/// How many sweeps may be spent on finding the values that vary. Each follows calls and loops one step further.
const MAX_SWEEPS: usize = 16;

/// `is_varied` says which specialization constants the runs have changed.
pub fn measure(program: &Program, reached: &IdSet<Block>, is_varied: impl Fn(Value) -> bool) -> Coverage {
    let module = &program.module;
    let count = program.blocks.iter().filter(|&&block| reached.contains(block)).count();
    let mut coverage = Coverage {
        reached: count,
        total: program.blocks.len(),
    };
    if coverage.reached == coverage.total {
        return coverage;
    }
    let Some(varying) = Variation::find(program, is_varied) else {
        return coverage;
    };
    let entries = module.preamble.entry_points.iter();
    let mut pending: Vec<Block> = entries
        .filter_map(|entry| module[module.entry_function(entry.function)].entry())
        .collect();
    let mut counted = IdSet::new(module.block_count());
    coverage.total = 0;
    while let Some(block) = pending.pop() {
        if !counted.insert(block) {
            continue;
        }
        coverage.total += 1;
        pending.extend(
            module
                .code(block)
                .filter_map(|inst| module[module.callee(inst)?].entry()),
        );
        let selector = module.optional_operand(module[block].terminator, 0);
        let is_decided = reached.contains(block) && selector.is_some_and(|selector| !varying.contains(selector));
        pending.extend(
            module[block]
                .succs()
                .iter()
                .filter(|&&target| !is_decided || reached.contains(target)),
        );
    }
    coverage
}

/// Finds the values that may depend on an input or on the path taken. A pointer varies if what it points to does.
struct Variation<'a> {
    module: &'a Module,
    varying: IdSet<Value>,
    /// For each variable or parameter, the first instruction that was seen to write through it.
    writers: IdMap<Value, Option<Value>>,
    /// The variable or parameter that each access chain starts from.
    roots: IdMap<Value, Option<Value>>,
    /// For each function, the first value that it was seen to return.
    results: IdMap<Func, Option<Value>>,
    has_changed: bool,
}

impl<'a> Variation<'a> {
    fn find(program: &'a Program, is_varied: impl Fn(Value) -> bool) -> Option<IdSet<Value>> {
        use spirv::StorageClass::{Function, Private};
        let module = &program.module;
        let (varying, writers, roots, results) = Default::default();
        let mut this = Self {
            module,
            varying,
            writers,
            roots,
            results,
            has_changed: false,
        };
        for value in program.values() {
            let varies = match module.op(value) {
                Op::Variable | Op::UntypedVariableKHR => {
                    !matches!(module.storage_class(value), Some(Function | Private))
                }
                Op::SpecConstant => is_varied(value),
                op => op.is_spec_constant() && this.has_varying_operand(value),
            };
            this.mark(value, varies);
        }
        for _ in 0..MAX_SWEEPS {
            this.has_changed = false;
            for (func, blocks) in program.cfg.functions() {
                for &block in blocks {
                    this.visit_block(func, block);
                }
            }
            if !this.has_changed {
                return Some(this.varying);
            }
        }
        None
    }

    fn visit_block(&mut self, func: Func, block: Block) {
        let module = self.module;
        for &phi in &module[block].phis {
            self.mark(phi, true);
        }
        for &inst in &module[block].body {
            self.visit(inst);
        }
        if module.ending(block) == Op::ReturnValue {
            let result = module.operand(module[block].terminator, 0);
            let first = self.results.get(func).unwrap_or(result);
            self.results.set(func, Some(first));
            self.mark(module[func].value, first != result || self.varying.contains(result));
        }
    }

    fn visit(&mut self, inst: Value) {
        let (module, op) = (self.module, self.module.op(inst));
        if op.is_marker() || module.is_non_semantic(inst) {
            return;
        }
        if let Some(callee) = module.callee(inst) {
            for (&param, arg) in module[callee].params.iter().zip(module.operands_from(inst, 1)) {
                self.mark(param, self.varying.contains(arg));
                if self.writers.get(param).is_some() {
                    self.write(inst, arg, true);
                }
            }
            return self.mark(inst, self.varying.contains(module[callee].value));
        }
        if op.is_access_chain() {
            self.roots.set(inst, Some(self.root(module.operand(inst, 0))));
        }
        let has_varying_operand = self.has_varying_operand(inst);
        if op == Op::Store {
            self.write(inst, module.operand(inst, 0), has_varying_operand);
        } else if op == Op::Load || op.is_access_chain() {
            self.mark(inst, has_varying_operand);
        } else {
            self.mark(
                inst,
                has_varying_operand || !matches!(op.effect(), Effect::Pure | Effect::Guarded),
            );
            for pointer in module
                .operands(inst)
                .filter(|&operand| module.storage_class(operand).is_some())
            {
                self.write(inst, pointer, true);
            }
        }
    }

    /// A variable holds one value only if one instruction writes it, and it has no initializer besides.
    fn write(&mut self, inst: Value, pointer: Value, varies: bool) {
        let root = self.root(pointer);
        let first = self.writers.get(root);
        if first.is_none() {
            self.writers.set(root, Some(inst));
            self.has_changed = true;
        }
        let is_fresh = self.module.op(root) == Op::Variable && self.module.initializer(root).is_none();
        self.mark(root, varies || !is_fresh || first.is_some_and(|first| first != inst));
    }

    fn root(&self, pointer: Value) -> Value {
        self.roots.get(pointer).unwrap_or(pointer)
    }

    fn has_varying_operand(&self, inst: Value) -> bool {
        self.module.operands(inst).any(|operand| self.varying.contains(operand))
    }

    fn mark(&mut self, value: Value, varies: bool) {
        self.has_changed |= varies && self.varying.insert(value);
    }
}
