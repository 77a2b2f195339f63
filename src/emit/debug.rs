//! Writes lines, scopes, markers and the module-level debug records.

use rustc_hash::FxHashMap;

use super::{Emitter, Section};
use crate::analysis::Cfg;
use crate::ir::{Block, DebugOp, Func, Inst, Loc, Module, Op, Type, Value};
use crate::util::IdMap;

/// Makes every marker describe something that exists where it stands.
///
/// Passes move and delete values with no thought for markers. A value that is gone or not yet computed becomes
/// undefined here, so that a debugger shows "optimized out" and not a stale number.
pub(super) fn settle_markers(module: &mut Module, cfg: &Cfg) {
    if module.debug.set.is_none() {
        return;
    }
    let mut defining_blocks: IdMap<Value, Option<Block>> = IdMap::new(module.value_count());
    let mut undefs = FxHashMap::default();
    for (func, blocks) in cfg.functions() {
        for &local in module[func].params.iter().chain(&module[func].variables) {
            defining_blocks[local] = Some(blocks[0]);
        }
        for &block in blocks {
            for &phi in &module[block].phis {
                defining_blocks[phi] = Some(block);
            }
            module.retain_body(block, |module, inst| {
                defining_blocks[inst] = Some(block);
                let is_available = |module: &Module, value: Value| match (defining_blocks.get(value), module.op(value))
                {
                    (Some(home), op) => {
                        !module.is_image_or_sampler(value) && !op.is_marker() && cfg.dominates(home, block)
                    }
                    (None, op) => op.is_constant() || op.is_spec_constant(),
                };
                !module.op(inst).is_marker() || settle_marker(module, func, inst, &mut undefs, is_available)
            });
        }
    }
}

/// Says whether the marker is to be kept.
fn settle_marker(
    module: &mut Module,
    func: Func,
    marker: Value,
    undefs: &mut FxHashMap<Type, Value>,
    is_available: impl Fn(&Module, Value) -> bool,
) -> bool {
    let subject = module.operand(marker, 1);
    if module.op(marker) == Op::DebugFunctionDefinition {
        return subject == module[func].value;
    }
    if module.debug.has_lost_markers() || !module.operands_from(marker, 3).all(|index| is_available(module, index)) {
        return false;
    }
    let is_storage = matches!(module.op(subject), Op::Variable | Op::FunctionParameter);
    if module.op(marker) == Op::DebugDeclare && !is_storage {
        // An inlined parameter has become a value, or a pointer that cannot be declared.
        if !module.is_plain_data(module.ty(subject)) {
            return false;
        }
        module[marker].op = Op::DebugValue;
    }
    if is_available(module, subject) {
        return true;
    }
    let can_be_undefined = module.op(marker) == Op::DebugValue && module.is_plain_data(module.ty(subject));
    if can_be_undefined {
        // Not the one that code uses, which is about to become a zero.
        let ty = module.ty(subject);
        let undef = *undefs
            .entry(ty)
            .or_insert_with(|| module.add(Inst::new(Op::Undef, ty), &[]));
        module.set_operand(marker, 1, undef);
    }
    can_be_undefined
}

impl Emitter<'_> {
    fn debug_set(&self) -> Value {
        self.module.debug.set.expect("debug instructions come with their set")
    }

    /// The set and number of a marker.
    pub(super) fn marker_prefix(&self, op: Op) -> (Value, u32) {
        let number = match op {
            Op::DebugDeclare => DebugOp::DebugDeclare,
            Op::DebugValue => DebugOp::DebugValue,
            _ => DebugOp::DebugFunctionDefinition,
        };
        (self.debug_set(), number as u32)
    }

    /// Writes whatever makes `loc` the current location.
    #[inline(always)]
    pub(super) fn locate(&mut self, loc: Loc) {
        if loc != self.body.loc {
            self.relocate(loc);
        }
    }

    #[inline(never)]
    fn relocate(&mut self, loc: Loc) {
        self.locate_line(loc);
        let (old, new) = (self.body.location, self.module.debug.location(loc));
        if (old.scope, old.inlined_at) != (new.scope, new.inlined_at) {
            let op = if new.scope.is_some() {
                DebugOp::DebugScope
            } else {
                DebugOp::DebugNoScope
            };
            self.debug_state(op, new.scope.into_iter().chain(new.inlined_at));
        }
        if old.debug_line != new.debug_line {
            match new.debug_line {
                Some(line) => self.debug_state(DebugOp::DebugLine, self.module.operands_from(line, 2)),
                None => self.debug_state(DebugOp::DebugNoLine, [].into_iter()),
            }
        }
        (self.body.loc, self.body.location) = (loc, new);
    }

    /// Writes only the `OpLine`, which is all that may stand outside a block.
    pub(super) fn locate_line(&mut self, loc: Loc) {
        let line = self.module.debug.location(loc).line;
        if line != std::mem::replace(&mut self.body.location.line, line) {
            let start = self.code.open(if line.is_some() { Op::Line } else { Op::NoLine });
            if let Some(line) = line {
                self.operands(self.module.stored_operands(line));
            }
            self.code.close(start);
            self.body.loc = loc;
        }
    }

    fn debug_state(&mut self, op: DebugOp, operands: impl Iterator<Item = Value>) {
        let head = [
            self.type_id(Type::VOID),
            self.fresh_id(),
            self.word(self.debug_set()),
            op as u32,
        ];
        let start = self.code.open(Op::ExtInst);
        self.code.0.extend(head);
        for operand in operands {
            let word = self.word(operand);
            self.code.push(word);
        }
        self.code.close(start);
    }

    /// Writes the module-level records, once it is known which variables are left.
    pub(super) fn debug_records(&mut self) -> Section {
        let module = self.module;
        let mut section = Section::with_capacity(module.debug.records.len() * 12);
        let (mut none, mut words) = (None, Vec::new());
        for &record in &module.debug.records {
            let is_weak = module.is_debug_record(record, DebugOp::DebugGlobalVariable);
            let head = [self.type_id(module.ty(record)), self.words[record]];
            for &operand in module.stored_operands(record) {
                let is_gone = |variable| module.op(variable) == Op::Variable && !self.is_used(variable);
                if is_weak && is_gone(module.resolve(operand)) {
                    words.push(*none.get_or_insert_with(|| {
                        let head = [self.type_id(Type::VOID), self.fresh_id(), self.word(self.debug_set())];
                        section.write(Op::ExtInst, head, &[DebugOp::DebugInfoNone as u32]);
                        head[1]
                    }));
                } else {
                    words.push(self.word(operand));
                }
            }
            section.write(module.op(record), head, &words);
            words.clear();
        }
        section
    }
}
