//! Turns local variables into SSA values, after Cytron et al.: phis go on dominance frontiers, and one walk of the
//! dominator tree renames every variable.
//!
//! An access to a member at constant indices becomes an extract or an insert.

mod lives;
mod phis;
mod variables;

use self::phis::PlacedPhis;
use self::variables::{Slot, Variables};
use crate::diagnostics::Error;
use crate::ir::{Block, Cursor, Module, Op, Operands, Type, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::util::{Buffer, IdMap};

pub(crate) const PASS: Pass = Pass::optimization("promote", "turns local variables into SSA values", run);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let Some(mut variables) = Variables::find(module, cfg) else {
        return Ok(Progress::Unchanged);
    };
    let phis = PlacedPhis::place(module, cfg, &mut variables);
    if !variables.slots().any(|slot| variables.is_promoted(slot)) {
        return Ok(Progress::Unchanged);
    }
    let current = variables
        .slots()
        .map(|slot| module.initializer(variables.variable(slot)))
        .collect();
    let mut renamer = Renamer {
        variables: &variables,
        current,
        shadowed: Buffer::default(),
    };
    // Each block on the path from the root, with the length that `shadowed` had on entry to it.
    let mut open: Buffer<(Block, usize)> = Buffer::default();
    for &block in cfg.preorder().iter().filter(|&&block| cfg.is_reachable(block)) {
        while let Some((_, mark)) = open.pop_if(|&mut (above, _)| !cfg.dominates(above, block)) {
            renamer.restore(mark);
        }
        open.push((block, renamer.shadowed.len()));
        renamer.block(module, &phis, block);
    }
    for (func, _) in cfg.functions() {
        module[func]
            .variables
            .retain(|&variable| variables.promoted_slot(variable).is_none());
    }
    Ok(Progress::Changed)
}

struct Renamer<'a> {
    variables: &'a Variables,
    /// The value of each variable here; `None` while it is undefined.
    current: IdMap<Slot, Option<Value>>,
    /// The values that assignments on the path from the root have hidden.
    shadowed: Buffer<(Slot, Option<Value>)>,
}

impl Renamer<'_> {
    fn restore(&mut self, mark: usize) {
        for (slot, value) in self.shadowed.drain(mark..).rev() {
            self.current[slot] = value;
        }
    }

    #[inline(always)]
    fn assign(&mut self, slot: Slot, value: Value) {
        self.shadowed.push((slot, self.current[slot].replace(value)));
    }

    #[inline(always)]
    fn value(&self, module: &mut Module, slot: Slot) -> Value {
        self.current[slot].unwrap_or_else(|| module.undef(self.variables.ty(slot)))
    }

    #[inline(never)]
    fn block(&mut self, module: &mut Module, phis: &PlacedPhis, block: Block) {
        for (slot, phi) in phis.in_block(block) {
            self.assign(slot, phi);
        }
        if module.debug.set.is_none() {
            module.retain_body(block, |module, inst| self.rename(module, inst));
        } else {
            module.rebuild_body(block, |cursor, inst| self.rename_and_describe(cursor, inst));
            module.at_start(block, |cursor| {
                for (slot, phi) in phis.in_block(block) {
                    self.describe(cursor, slot, phi, phi);
                }
            });
        }
        for (succ, index) in phis.edges_from(block) {
            for (slot, phi) in phis.in_block(succ) {
                let value = self.value(module, slot);
                module.set_operand(phi, index, value);
            }
        }
    }

    /// The pointer of an instruction and the variable that it leads into, if that is promoted.
    #[inline(always)]
    fn accessed(&self, module: &Module, inst: Value) -> Option<(Value, Slot)> {
        let pointer = module.subject_pointer(inst)?;
        Some((pointer, self.variables.promoted_slot(pointer)?))
    }

    /// Says whether the instruction stays.
    #[inline(always)]
    fn rename(&mut self, module: &mut Module, inst: Value) -> bool {
        let Some((pointer, slot)) = self.accessed(module, inst) else {
            return true;
        };
        let is_member = || leads_to_member(module, pointer);
        match module.op(inst) {
            Op::Load if is_member() => {
                let whole = self.value(module, slot);
                access_member(module, inst, pointer, Op::CompositeExtract, &[whole]);
                true
            }
            Op::Load => {
                let whole = self.value(module, slot);
                !module.forward(inst, whole)
            }
            Op::Store if is_member() => {
                let values = [module.operand(inst, 1), self.value(module, slot)];
                access_member(module, inst, pointer, Op::CompositeInsert, &values);
                module[inst].ty = self.variables.ty(slot);
                self.assign(slot, inst);
                true
            }
            Op::Store => {
                self.assign(slot, module.operand(inst, 1));
                false
            }
            _ => false,
        }
    }

    fn rename_and_describe(&mut self, cursor: &mut Cursor, inst: Value) {
        let (op, accessed) = (cursor.module.op(inst), self.accessed(cursor.module, inst));
        if self.rename(cursor.module, inst) {
            cursor.keep(inst);
        }
        let Some((slot, value)) = accessed.and_then(|(_, slot)| Some((slot, self.current[slot]?))) else {
            return;
        };
        match op {
            Op::Store => self.describe(cursor, slot, value, inst),
            // A variable can have its value before it is declared, as a parameter does.
            Op::DebugDeclare => debug_value(cursor, inst, value, inst),
            _ => {}
        }
    }

    /// Tells debuggers the new value of a variable.
    fn describe(&self, cursor: &mut Cursor, slot: Slot, value: Value, at: Value) {
        for declaration in self.variables.declarations(slot) {
            if !cursor.module.debug.may_add_marker() {
                return;
            }
            debug_value(cursor, declaration, value, at);
        }
    }
}

/// Whether there is any index on the way from a variable to a pointer.
#[inline(always)]
fn leads_to_member(module: &Module, mut pointer: Value) -> bool {
    while module.op(pointer) != Op::Variable {
        if module.operand_count(pointer) > 1 {
            return true;
        }
        pointer = module.operand(pointer, 0);
    }
    false
}

/// Turns an access to a member into `op` on these values and that member's indices.
fn access_member(module: &mut Module, access: Value, mut pointer: Value, op: Op, values: &[Value]) {
    let mut operands = Operands::new();
    while module.op(pointer) != Op::Variable {
        for index in module.operands_from(pointer, 1).rev() {
            operands.push(index);
        }
        pointer = module.operand(pointer, 0);
    }
    module.spell_as_literals(&mut operands);
    for &value in values.iter().rev() {
        operands.push(value);
    }
    operands.reverse();
    module.rewrite(access, op, &operands);
}

/// Builds a `DebugValue` for the variable of a `DebugDeclare`: in the scope of that, on the line of `at`.
fn debug_value(cursor: &mut Cursor, declaration: Value, value: Value, at: Value) {
    let module = &*cursor.module;
    let mut operands: Operands = module.operands(declaration).collect();
    operands[1] = value;
    let (own, here) = (
        module.debug.location(module[declaration].loc),
        module.debug.location(module[at].loc),
    );
    let is_same_call = here.scope.is_some() && here.inlined_at == own.inlined_at;
    cursor.loc = module[if is_same_call { at } else { declaration }].loc;
    cursor.build(Op::DebugValue, Type::VOID, &operands);
}
