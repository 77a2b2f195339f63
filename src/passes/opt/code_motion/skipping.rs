//! The default rule for sinking: arithmetic goes behind a branch that skips it, if it saves enough for its registers.

use super::classes::{NEEDS_REGISTERS, may_be_flattened};
use super::uses::UseSpan;
use crate::analysis::cost::{CostModel, REGISTER_BITS};
use crate::analysis::rates::Rates;
use crate::analysis::{Cfg, Role};
use crate::ir::{Block, Module, Op, Value};
use crate::util::IdMap;

/// How many operations a branch must skip for each register that stays live up to it.
const REGISTER_PRICE: usize = 16;

/// The fewest operations that are moved. Less is lost in what the move does to a driver's schedule.
const MIN_WORK: usize = 5;

/// An instruction, and the block that it goes to.
pub(super) type Move = (Value, Block);

/// What all the moves from one block to another would do.
#[derive(Clone, Copy, Default)]
struct Balance {
    work: usize,
    /// The bits that would have to stay live up to the target, and those that no longer would.
    taken: usize,
    freed: usize,
}

pub(super) struct Skipping<'a> {
    cfg: &'a Cfg,
    model: CostModel,
    /// Found when the first moves are weighed.
    rates: Option<Rates>,
    guards: IdMap<Block, Option<Block>>,
    /// The operands of the proposed moves that would not otherwise be live at the target.
    needs: Vec<Move>,
    /// The target that each value was last needed at only for a move.
    needed_at: IdMap<Value, Option<Block>>,
    balances: IdMap<Block, Balance>,
}

impl<'a> Skipping<'a> {
    pub fn new(module: &Module, cfg: &'a Cfg, model: CostModel) -> Self {
        Self {
            cfg,
            model,
            rates: None,
            guards: find_guards(module, cfg),
            needs: Vec::new(),
            needed_at: IdMap::default(),
            balances: IdMap::default(),
        }
    }

    /// The lowest block that a branch may skip, below `home` and down to `block`.
    pub fn guard_between(&self, home: Block, block: Block) -> Option<Block> {
        self.guards[block].filter(|&guard| self.cfg.position(guard) > self.cfg.position(home))
    }

    /// Notes a move that may be made. `uses` do not have its operands yet.
    pub fn propose(&mut self, module: &Module, (inst, target): Move, uses: &IdMap<Value, UseSpan>) {
        for operand in module.operands(inst) {
            let is_live = uses[operand].reaches(self.cfg.preorder_position(target));
            if !is_live && self.needed_at.get(operand) != Some(target) {
                self.needed_at.set(operand, Some(target));
                self.needs.push((operand, target));
            }
        }
    }

    /// Sums up the moves that have been proposed for one block.
    pub fn weigh(&mut self, module: &Module, moves: &[Move]) {
        if moves.is_empty() {
            return;
        }
        let rates = self.rates.get_or_insert_with(|| Rates::new(module, self.cfg));
        for &(_, target) in moves {
            self.balances.set(target, Balance::default());
        }
        for &(inst, target) in moves {
            self.balances[target].work += self.model.work(module, rates, inst);
            self.balances[target].freed += self.model.live_bits(module, rates, inst);
        }
        // A value that moves along with its user counts on both sides, and so for nothing.
        for (operand, target) in self.needs.drain(..) {
            self.balances[target].taken += self.model.live_bits(module, rates, operand);
        }
    }

    /// Why the moves to a target that were last weighed are not worth making, if they are not.
    pub fn objection(&self, target: Block) -> Option<&'static str> {
        let Balance { work, taken, freed } = self.balances[target];
        if work * REGISTER_BITS < REGISTER_PRICE * taken.saturating_sub(freed) {
            return Some(NEEDS_REGISTERS);
        }
        (work < MIN_WORK).then_some("the branch would skip too little")
    }
}

/// For each block, the nearest of its dominators that a branch may skip, which may be itself.
fn find_guards(module: &Module, cfg: &Cfg) -> IdMap<Block, Option<Block>> {
    let mut guards: IdMap<Block, Option<Block>> = IdMap::new(module.block_count());
    for &block in cfg.blocks() {
        let is_skipped = match *module[block].preds() {
            _ if matches!(cfg.role(block), Role::MergeOf(header) if module[header].merge().is_loop()) => false,
            [pred] => {
                // A discard does not count, as helpers go on. The exit from a loop is taken only once.
                let skips = |&other: &Block| {
                    other != block
                        && !matches!(module.ending(other), Op::Kill | Op::TerminateInvocation)
                        && !matches!(cfg.role(other), Role::MergeOf(header) if module[header].merge().is_loop())
                };
                module[pred].succs().iter().any(skips) && !may_be_flattened(module, block)
            }
            _ => false,
        };
        guards[block] = if is_skipped {
            Some(block)
        } else {
            cfg.idom(block).and_then(|idom| guards[idom])
        };
    }
    guards
}

/// Whether an instruction divides integers by a variable. Most of that is finding the divisor's reciprocal, which later
/// divisions share as long as it is not behind a branch.
pub(super) fn has_shared_part(module: &Module, inst: Value) -> bool {
    matches!(module.op(inst), Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod)
        && !module.op(module.operand(inst, 1)).is_constant()
}
