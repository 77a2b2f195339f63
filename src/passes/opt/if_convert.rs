//! Turns a small `if` that only computes values into selects.

use smallvec::SmallVec;
use spirv::SelectionControl;

use crate::analysis::{cost, motion};
use crate::diagnostics::Error;
use crate::edit::skip_selection;
use crate::ir::{Block, Merge, Module, Op, Operands, Traits, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization("if-convert", "turns small branches into selects", run);

/// How many simple operations both arms and the selects may take together if the `if` asks to be flattened.
const MAX_FLATTENED_COST: usize = 64;
/// The same if they give one scalar. The results of both arms are then live at once, but take only one more register.
const MAX_SCALAR_COST: usize = 2 * cost::BRANCH;
/// The most blocks in an arm, which is several where inner branches have been converted.
const MAX_ARM_BLOCKS: usize = 4;

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    for &header in cfg.blocks().iter().rev() {
        if let Some(diamond) = Diamond::find(module, header) {
            diamond.flatten(module, header);
        }
    }
    Ok(Progress::from(!cfg.is_current(module)))
}

struct Diamond {
    merge: Block,
    /// The blocks of both arms.
    blocks: SmallVec<[Block; 4]>,
    /// Which phi operand comes from the true arm.
    true_edge: usize,
}

impl Diamond {
    fn find(module: &Module, header: Block) -> Option<Self> {
        let Merge::Selection { merge, control } = module[header].merge() else {
            return None;
        };
        let control = SelectionControl::from_bits_retain(control);
        // A branch on a constant is better folded: its dead arm would share values with live code, and pull them up.
        if module.ending(header) != Op::BranchConditional
            || module.op(module.condition(header)?).is_constant()
            || control.contains(SelectionControl::DONT_FLATTEN)
            || module[merge].preds().len() != 2
            || module[merge].merge().is_loop()
            || !module[merge].phis.iter().all(|&phi| can_select(module, phi))
        {
            return None;
        }
        let phis = &module[merge].phis;
        let selects: usize = phis.iter().map(|&phi| module.lane_count(phi) as usize).sum();
        let budget = if control.contains(SelectionControl::FLATTEN) {
            MAX_FLATTENED_COST
        } else if selects == 1 {
            MAX_SCALAR_COST
        } else {
            cost::BRANCH
        };
        let (mut blocks, mut last, mut work) = (SmallVec::new(), [header; 2], 0);
        for (mut block, last) in module[header].succs().iter().copied().zip(&mut last) {
            while block != merge {
                let data = &module[block];
                if data.preds().len() != 1
                    || !data.phis.is_empty()
                    || data.merge() != Merge::None
                    || blocks.len() == 2 * MAX_ARM_BLOCKS
                {
                    return None;
                }
                for inst in module.code(block) {
                    if !motion::is_speculatable(module, inst) {
                        return None;
                    }
                    work += cost::operations(module, inst)?;
                    if work > budget {
                        return None;
                    }
                }
                blocks.push(block);
                (*last, block) = (block, module.jump_target(block)?);
            }
        }
        // The selects count too, unless all that the branch does is choose.
        if work > 0 && work + selects > budget {
            return None;
        }
        if phis.iter().any(|&phi| narrows_precision(module, phi, work > 0)) {
            return None;
        }
        Some(Self {
            merge,
            blocks,
            true_edge: module[merge].pred_index(last[0])?,
        })
    }

    fn flatten(mut self, module: &mut Module, header: Block) {
        let (mut condition, loc) = (module.operand(module[header].terminator, 0), module.ending_loc(header));
        // `a || b` branches on `!a`. Folded into its comparison, that would no longer be seen to be the opposite of `a`.
        if module.op(condition) == Op::LogicalNot {
            condition = module.operand(condition, 0);
            self.true_edge = 1 - self.true_edge;
        }
        for &block in &self.blocks {
            // A marker would claim that the assignment happens whichever way the branch goes.
            let code: Operands = module.code(block).collect();
            module[header].body.extend(code);
            module[block].body.clear();
        }
        let mut phis = std::mem::take(&mut module[self.merge].phis);
        phis.sort_by_key(|&phi| updates_loop_value(module, phi));
        for &phi in &phis {
            let ty = module.ty(phi);
            let condition = module.at_end(header).select_condition(condition, ty);
            let arms = [
                module.operand(phi, self.true_edge),
                module.operand(phi, 1 - self.true_edge),
            ];
            module.rewrite(phi, Op::Select, &[condition, arms[0], arms[1]]);
            module[phi].loc = loc;
            module[header].body.push(phi);
        }
        module.recycle_list(phis);
        skip_selection(module, header, self.merge, &self.blocks);
    }
}

fn can_select(module: &Module, phi: Value) -> bool {
    module.numeric_of(phi).is_some() && module.is_plain_data(module.ty(phi))
}

/// Whether a phi is where drivers go down to 16 bits. Mesa narrows a relaxed phi with what is computed for it, but widens
/// the operands of a select again.
fn narrows_precision(module: &Module, phi: Value, arms_compute: bool) -> bool {
    let is_relaxed = |value| module.traits(value).contains(Traits::RELAXED);
    let is_wide = |value| !is_relaxed(value) && !module.op(value).is_constant();
    is_relaxed(phi) && (arms_compute || module.operands(phi).any(is_wide))
}

/// Whether a phi only gives a loop's phi its next value, or keeps the last. Whatever else reads that should come first,
/// so that both can be in one register.
fn updates_loop_value(module: &Module, phi: Value) -> bool {
    let mut old = module.operands(phi).filter(|&value| module.op(value) == Op::Phi);
    match (old.next(), old.next()) {
        (Some(old), None) => module.operand_count(old) == 2 && module.operands(old).any(|next| next == phi),
        _ => false,
    }
}
