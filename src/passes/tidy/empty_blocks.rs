//! Removes blocks that do nothing but branch.

use super::Tidy;
use crate::analysis::Role;
use crate::edit::{jump, skip_block};
use crate::ir::{Block, Merge, Module, Op};

impl Tidy<'_> {
    pub(super) fn skip_if_empty(&mut self, module: &mut Module, block: Block) {
        let data = &module[block];
        let (&[pred], Some(target)) = (&data.preds[..], module.jump_target(block)) else { return };
        let is_empty = data.phis.is_empty() && data.merge == Merge::None && module.code(block).next().is_none();
        if !is_empty || self.roles[block] != Role::Plain || !self.can_branch_directly(module, pred, block, target) {
            return;
        }
        if module.ending(pred) == Op::Branch {
            let markers = std::mem::take(&mut module[block].body);
            module[pred].body.extend(markers);
        }
        skip_block(module, block);
        if module[pred].merge.block().is_none_or(|_| module[pred].merge.is_loop())
            && module[pred].succs[..] == [target; 2]
        {
            jump(module, pred, target);
        }
    }

    fn can_branch_directly(&self, module: &Module, pred: Block, block: Block, target: Block) -> bool {
        let entries = if module[target].merge.is_loop() { 2 } else { 1 };
        let is_legal = match (module.ending(pred), self.roles[target]) {
            (Op::Branch, _) => true,
            // Any other block with several predecessors is a case that this one falls into.
            (_, Role::Plain) => module[target].preds.len() == entries && !self.cfg.is_back_edge(block, target),
            (Op::Switch, role) => role == Role::MergeOf(pred),
            _ => true,
        };
        is_legal && (!module[pred].succs.contains(&target) || phis_agree(module, target, pred, block))
    }
}

fn phis_agree(module: &Module, target: Block, a: Block, b: Block) -> bool {
    let data = &module[target];
    data.phis.is_empty()
        || data
            .pred_index(a)
            .zip(data.pred_index(b))
            .is_some_and(|(a, b)| data.phis.iter().all(|&phi| module.operand(phi, a) == module.operand(phi, b)))
}
