//! Dissolves selections that are not needed as constructs.

use super::Tidy;
use crate::analysis::Role;
use crate::edit::set_merge;
use crate::ir::{Block, Merge, Module, Op};

impl Tidy<'_> {
    pub(super) fn dissolve_construct(&mut self, module: &mut Module, header: Block) {
        let Merge::Selection { merge, .. } = module[header].merge() else {
            return;
        };
        let succs = module[header].succs();
        let (first, has_one_target) = (succs[0], succs.iter().all(|&succ| succ == succs[0]));
        // Skipping empty arms can leave an `if` that breaks or continues on both sides, to the same block.
        let is_exit = self.roles[first] != Role::Plain;
        if has_one_target && (is_exit || (module.ending(header) == Op::Switch && self.unwrap(module, header, merge))) {
            if self.roles[merge] == Role::MergeOf(header) {
                self.roles[merge] = Role::Plain;
            }
            set_merge(module, header, Merge::None);
            self.drop_condition(module, header, first);
        } else if self.is_conditional_exit(module, header, merge) {
            self.set_construct(module, header, Merge::None);
        }
    }

    /// Whether an `if` breaks from a loop or continues it on one side, so that it needs no merge. One that leaves a
    /// selection keeps its merge, which Mesa makes better code of.
    fn is_conditional_exit(&self, module: &Module, header: Block, merge: Block) -> bool {
        let ends_trip = |&succ: &Block| match self.roles[succ] {
            Role::Plain => false,
            Role::ContinueOf(_) => true,
            Role::MergeOf(outer) => module[outer].merge().is_loop(),
        };
        module.ending(header) == Op::BranchConditional
            && module[header].succs().iter().any(ends_trip)
            && can_be_plain(module, header, merge)
    }

    /// Tries to make every break from a switch with one target legal without it, by handing its merge block to the
    /// first `if` that breaks. The code after that `if` then becomes its other arm, as after a guard clause.
    fn unwrap(&mut self, module: &mut Module, switch: Block, merge: Block) -> bool {
        let breaks = module[merge].preds();
        let Some(&first) = breaks.iter().min_by_key(|&&pred| self.cfg.position(pred)) else {
            return true;
        };
        let heir = match self.parent(module, first) {
            Some(parent) if parent != switch => parent,
            _ if module.ending(first) == Op::Branch && module[first].merge() == Merge::None => {
                return breaks.len() == 1;
            }
            _ => first,
        };
        let breaks_directly = |&pred: &Block| {
            pred == heir
                || (module[pred].merge() == Merge::None
                    && [Some(switch), Some(heir)].contains(&self.parent(module, pred)))
        };
        let control = match module[heir].merge() {
            Merge::None => 0,
            Merge::Selection { merge: own, control } if can_be_plain(module, heir, own) => control,
            _ => return false,
        };
        let can_inherit = module.ending(heir) == Op::BranchConditional
            && self.parent(module, heir) == Some(switch)
            && breaks.iter().all(breaks_directly);
        if can_inherit {
            self.set_construct(module, heir, Merge::Selection { merge, control });
        }
        can_inherit
    }

    /// The innermost construct around a block that has not been dissolved.
    fn parent(&self, module: &Module, block: Block) -> Option<Block> {
        let mut outward = std::iter::successors(self.cfg.parent(block), |&inner| self.cfg.parent(inner));
        outward.find(|&header| module[header].merge() != Merge::None)
    }
}

/// Whether a merge block joins nothing, and is reached by no branch that needs it to be a merge block.
fn can_be_plain(module: &Module, header: Block, merge: Block) -> bool {
    match module[merge].preds()[..] {
        [] => true,
        [only] => only == header || module.ending(only) == Op::Branch,
        _ => false,
    }
}
