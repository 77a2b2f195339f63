//! Every operand is defined where it is used.

use spirv::StorageClass;

use super::logical::LogicalMatches;
use super::types::{check_inst, check_phi, type_fault};
use super::{Fault, require};
use crate::analysis::{Cfg, Subtree};
use crate::ir::{Block, Effect, Func, Module, Op, Type, Value};
use crate::util::IdMap;

const NOT_A_VALUE: &str = "an operand is not a value";
const NOT_DOMINATED: &str = "it uses a value whose definition does not dominate it";

pub(super) fn check(module: &Module, cfg: &Cfg) -> Result<(), Fault> {
    let mut scopes = Scopes {
        module,
        cfg,
        reach: IdMap::new(module.value_count()),
        non_semantic_reach: IdMap::default(),
        matches: LogicalMatches::default(),
    };
    for &record in &module.debug.records {
        scopes.non_semantic_reach.set(record, Subtree::ALL);
    }
    for (func, blocks) in cfg.functions() {
        for &local in module[func].params.iter().chain(&module[func].variables) {
            scopes.reach[local] = cfg.subtree(blocks[0]);
        }
        blocks
            .iter()
            .try_for_each(|&block| scopes.check_insts(module, func, block))?;
        blocks.iter().try_for_each(|&block| scopes.check_phis(block))?;
    }
    Ok(())
}

struct Scopes<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    /// Where each value that has been seen may be used.
    reach: IdMap<Value, Subtree>,
    /// The same for non-semantic results, which only their like may use, so that all can be stripped.
    non_semantic_reach: IdMap<Value, Subtree>,
    matches: LogicalMatches,
}

impl Scopes<'_> {
    /// The module is a parameter so that the compiler knows that nothing here changes it.
    #[inline(never)]
    fn check_insts(&mut self, module: &Module, func: Func, block: Block) -> Result<(), Fault> {
        let data = &module[block];
        let (here, below) = (self.cfg.preorder_position(block), self.cfg.subtree(block));
        // Their operands are checked once the back edges have been seen.
        for &phi in &data.phis {
            self.define(module, phi, below)?;
        }
        for position in 0..=data.body.len() {
            let inst = *data.body.get(position).unwrap_or(&data.terminator);
            if !module.op(inst).is_marker() {
                for &operand in module.stored_operands(inst) {
                    self.check_use(inst, operand, here)?;
                }
            }
            check_inst(module, func, inst, &mut self.matches).map_err(|cause| type_fault(module, inst, cause))?;
            self.define(module, inst, below)?;
        }
        Ok(())
    }

    /// Notes where the result of an instruction may be used.
    #[inline(always)]
    fn define(&mut self, module: &Module, inst: Value, below: Subtree) -> Result<(), Fault> {
        // Only a pass could get this wrong.
        if cfg!(debug_assertions) {
            let is_new = self.reach[inst] == Subtree::default() && !module.is_replaced(inst);
            require(is_new, inst, "it is out of place")?;
        }
        self.reach[inst] = if module.ty(inst) == Type::VOID {
            Subtree::EMPTY
        } else {
            below
        };
        if module.op(inst).is_extended() && module.is_non_semantic(inst) {
            self.non_semantic_reach.set(inst, below);
            self.reach[inst] = Subtree::EMPTY;
        }
        Ok(())
    }

    fn check_phis(&mut self, block: Block) -> Result<(), Fault> {
        let (module, data) = (self.module, &self.module[block]);
        for &phi in &data.phis {
            require(
                module.operand_count(phi) == data.preds().len(),
                phi,
                "it needs one value for each predecessor",
            )?;
            for (value, &pred) in module.operands(phi).zip(data.preds()) {
                self.check_use(phi, value, self.cfg.preorder_position(pred))?;
            }
            check_phi(module, phi).map_err(|cause| type_fault(module, phi, cause))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_use(&mut self, user: Value, value: Value, here: u32) -> Result<(), Fault> {
        if self.reach[value].contains(here) {
            Ok(())
        } else {
            self.check_unusual_use(user, value, here)
        }
    }

    /// The first use of a declaration, or a use of what has been replaced or only some instructions may name.
    #[inline(never)]
    fn check_unusual_use(&mut self, user: Value, value: Value, here: u32) -> Result<(), Fault> {
        let (module, op) = (self.module, self.module.op(value));
        if module.is_replaced(value) {
            return self.check_use(user, module.resolve(value), here);
        }
        if module.as_type(value).is_some() || matches!(op, Op::Function | Op::String | Op::ExtInstImport) {
            let takes_type = matches!(
                module.op(user),
                Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV
            );
            let takes_type = takes_type && module.as_type(value).is_some();
            return require(
                takes_type || module.op(user).effect() == Effect::Opaque,
                user,
                NOT_A_VALUE,
            );
        }
        if op.effect() != Effect::Declaration {
            let reach = self.non_semantic_reach.get(value);
            let is_value = module.ty(value) != Type::VOID && reach == Subtree::default();
            require(is_value || module.is_non_semantic(user), user, NOT_A_VALUE)?;
            return require(reach.contains(here), user, NOT_DOMINATED);
        }
        let is_local = op == Op::FunctionParameter
            || (op.is_variable() && module.storage_class(value) == Some(StorageClass::Function));
        self.reach[value] = Subtree::ALL;
        require(!is_local, user, NOT_DOMINATED)
    }
}
