//! Folds branches whose way is known: from a constant, or from an earlier branch on the same condition.

use super::dominance::Dominance;
use crate::analysis::Cfg;
use crate::edit::{can_fold_branch, fold_branch, invert_branch};
use crate::ir::{Block, Module, Op, Traits, Value};
use crate::util::{Changed, IdMap, IdSet};

/// What the branches on the way to a block say of their conditions.
pub(super) struct Conditions {
    /// For each condition, a block below which its value is known.
    known: IdMap<Value, Option<(Block, bool)>>,
    /// The conditions that some select has.
    selecting: IdSet<Value>,
    /// The highest block around the one at hand below which such a condition is known.
    deciding: Option<Block>,
}

impl Conditions {
    pub fn new(module: &Module) -> Self {
        Self {
            known: IdMap::new(module.value_count()),
            selecting: IdSet::new(module.value_count()),
            deciding: None,
        }
    }

    /// Notes what the only edge into a block says of its condition.
    #[inline]
    pub fn enter(&mut self, module: &Module, dominance: &Dominance, block: Block) {
        self.deciding = self.deciding.filter(|&top| dominance.covers(top, block));
        if let Some((condition, truth)) = module.entry_condition(block)
            && self.truth(dominance, condition, block).is_none()
        {
            self.known.set(condition, Some((block, truth)));
            if self.selecting.contains(condition) {
                self.deciding.get_or_insert(block);
            }
        }
    }

    /// Notes a select that stays, whose users may know its condition.
    pub fn note_select(&mut self, module: &Module, select: Value) {
        self.selecting.insert(module.operand(select, 0));
    }

    /// Whether the condition of some select is known in the block at hand.
    #[inline]
    pub fn decides_selects(&self) -> bool {
        self.deciding.is_some()
    }

    /// Where an operand is a select whose condition is known in a block, uses the value that it picks there.
    pub fn see_through_select(
        &self,
        module: &mut Module,
        dominance: &Dominance,
        block: Block,
        inst: Value,
        index: usize,
    ) -> Changed {
        let select = module.operand(inst, index);
        // Drivers look for `NonUniform` on that very id.
        if module.op(select) != Op::Select || module.traits(select).contains(Traits::NON_UNIFORM) {
            return false;
        }
        let Some(truth) = self.truth(dominance, module.operand(select, 0), block) else {
            return false;
        };
        module.set_operand(inst, index, module.operand(select, if truth { 1 } else { 2 }));
        true
    }

    /// The same for the operands that a block gives to the phis of a loop header.
    pub fn see_through_back_edge(
        &self,
        module: &mut Module,
        cfg: &Cfg,
        dominance: &Dominance,
        block: Block,
    ) -> Changed {
        let succs = module[block].succs();
        let Some(&header) = succs.iter().find(|&&succ| cfg.is_back_edge(block, succ)) else {
            return false;
        };
        let Some(edge) = module[header].pred_index(block) else {
            return false;
        };
        let mut changed = false;
        for index in 0..module[header].phis.len() {
            changed |= self.see_through_select(module, dominance, block, module[header].phis[index], edge);
        }
        changed
    }

    fn truth(&self, dominance: &Dominance, condition: Value, block: Block) -> Option<bool> {
        self.known
            .get(condition)
            .filter(|&(below, _)| dominance.covers(below, block))
            .map(|(_, truth)| truth)
    }

    /// Replaces the operands whose truth is known here by constants.
    pub fn substitute_known(&self, module: &mut Module, dominance: &Dominance, block: Block, inst: Value) {
        for index in 0..module.operand_count(inst) {
            let operand = module.operand(inst, index);
            if let Some(truth) = self.truth(dominance, operand, block) {
                let constant = module.constant(module.ty(operand), truth.into());
                module.set_operand(inst, index, constant);
            }
        }
    }

    /// Makes a branch on a negation test what is negated, and says whether it was one.
    #[inline]
    pub fn skip_negation(module: &mut Module, block: Block) -> Changed {
        let Some(negation) = module.condition(block).filter(|&it| module.op(it) == Op::LogicalNot) else {
            return false;
        };
        invert_branch(module, block, module.operand(negation, 0));
        true
    }

    #[inline]
    pub fn simplify_ending(&self, module: &mut Module, cfg: &Cfg, dominance: &Dominance, block: Block) -> Changed {
        let is_negated = Self::skip_negation(module, block);
        let Some(condition) = module.condition(block) else {
            return false;
        };
        let data = &module[block];
        let target = match (module.ending(block), module.constant_int(condition)) {
            (Op::Switch, _) if data.succs().len() == 1 => None,
            (Op::Switch, Some(bits)) => {
                let case = module
                    .operands(data.terminator)
                    .skip(1)
                    .position(|case| module.scalar_bits(case) == bits);
                Some(data.succs()[case.map_or(0, |case| case + 1)])
            }
            (_, Some(bits)) => Some(data.succs()[usize::from(bits == 0)]),
            _ if data.succs().iter().all(|&succ| succ == data.succs()[0]) => Some(data.succs()[0]),
            _ => self
                .truth(dominance, condition, block)
                .map(|truth| data.succs()[usize::from(!truth)]),
        };
        if let Some(target) = target.filter(|&target| can_fold_branch(module, cfg, block, target)) {
            fold_branch(module, cfg, block, target);
        }
        is_negated
    }
}
