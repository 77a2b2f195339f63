//! Removes blocks that do nothing but branch.

use spirv::StorageClass;

use super::Tidy;
use crate::analysis::Role;
use crate::edit::{skip_block, skip_cases};
use crate::ir::{Block, Merge, Module, Op, Value};

impl Tidy<'_> {
    pub(super) fn skip_if_empty(&mut self, module: &mut Module, block: Block) {
        let (&[pred], Some(target)) = (module[block].preds(), module.jump_target(block)) else {
            return;
        };
        lift_lone_handles(module, block, pred);
        if !self.is_empty(module, block) || !self.can_branch_directly(module, pred, block, target) {
            return;
        }
        if module.ending(pred) == Op::Branch {
            let markers = std::mem::take(&mut module[block].body);
            module[pred].body.extend(markers);
        }
        skip_block(module, block);
        if module[pred]
            .merge()
            .block()
            .is_none_or(|_| module[pred].merge().is_loop())
            && module[pred].succs()[..] == [target; 2]
        {
            self.drop_condition(module, pred, target);
        }
    }

    /// Handles all the cases of a switch at once, as there may be thousands.
    pub(super) fn skip_empty_cases(&mut self, module: &mut Module, block: Block) {
        let (Some(merge), Op::Switch) = (module[block].merge().block(), module.ending(block)) else {
            return;
        };
        // Drivers turn a switch into tests. A value that comes straight from it is theirs when all tests fail, which
        // takes no more of them only if that is the default's.
        let default = module[block].succs()[0];
        let is_default_skipped = default == merge
            || (self.is_empty(module, default)
                && module[default].preds().len() == 1
                && module.jump_target(default) == Some(merge));
        if is_default_skipped || module[merge].phis.is_empty() {
            skip_cases(module, block, merge, |module, case| self.is_empty(module, case));
        }
    }

    fn is_empty(&self, module: &Module, block: Block) -> bool {
        module.ending(block) == Op::Branch
            && module[block].phis.is_empty()
            && module[block].merge() == Merge::None
            && self.roles[block] == Role::Plain
            && module.code(block).next().is_none()
    }

    fn can_branch_directly(&self, module: &Module, pred: Block, block: Block, target: Block) -> bool {
        let entries = if module[target].merge().is_loop() { 2 } else { 1 };
        let is_legal = match (module.ending(pred), self.roles[target]) {
            (Op::Branch, _) => true,
            (Op::Switch, _) if module[pred].succs().len() > 1 => false,
            // Any other block with several predecessors is a case that this one falls into.
            (_, Role::Plain) => module[target].preds().len() == entries && !self.cfg.is_back_edge(block, target),
            (op, _) => op != Op::Switch,
        };
        let agree = || {
            let edges = module[target].pred_index(pred).zip(module[target].pred_index(block));
            edges.is_some_and(|(a, b)| module.phis_agree(target, a, b))
        };
        is_legal && (!module[pred].succs().contains(&target) || agree())
    }
}

/// Empties a block that only loads images and samplers which are not in arrays. The emitter loads those where they are
/// used, so nothing of the block would be left.
fn lift_lone_handles(module: &mut Module, block: Block, pred: Block) {
    let is_lone_handle = |&inst: &Value| {
        module.is_image_or_sampler(inst)
            && module.as_load(inst).is_some_and(|load| {
                module.op(load.pointer()) == Op::Variable
                    && module.storage_class(load.pointer()) == Some(StorageClass::UniformConstant)
            })
    };
    if !module[block].body.is_empty() && module[block].body.iter().all(is_lone_handle) {
        let loads = std::mem::take(&mut module[block].body);
        module[pred].body.extend(loads);
    }
}
