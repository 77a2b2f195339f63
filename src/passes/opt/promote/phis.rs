//! Places phis on the iterated dominance frontier of each variable's stores.

use super::lives::ShortLives;
use super::variables::{Slot, Variables};
use crate::analysis::Cfg;
use crate::ir::{Block, Inst, Module, Op, Operands, Value};
use crate::util::{Buffer, IdMap, Lists};

/// The new phis, whose operands are still undefined.
pub(super) struct PlacedPhis {
    phis: Lists<Block, (Slot, Value)>,
    /// For each block, its successors that have new phis, with the operand position of the edge.
    edges: Lists<Block, (Block, usize)>,
}

impl PlacedPhis {
    /// Also keeps in memory the handles and pointers that would need a phi.
    pub fn place(module: &mut Module, cfg: &Cfg, variables: &mut Variables) -> Self {
        let mut placed = Self {
            phis: Lists::new(module.block_count()),
            edges: Lists::new(module.block_count()),
        };
        if !variables.slots().any(|slot| variables.may_need_phis(slot)) {
            return placed;
        }
        let (frontiers, mut lives) = (frontiers(module, cfg), ShortLives::new(module));
        let mut has_phi_of: IdMap<Block, Option<Slot>> = IdMap::new(module.block_count());
        let (mut pending, mut joins) = (Buffer::with_capacity(0), Buffer::default());
        for slot in variables.slots() {
            if !variables.may_need_phis(slot) {
                continue;
            }
            let scope = variables.scope(slot);
            let is_short = scope.is_none() && lives.trace(module, variables, slot);
            let is_in_scope = |join| match scope {
                Some(scope) => scope != join && cfg.dominates(scope, join),
                None => !is_short || lives.is_live_in(join, slot),
            };
            pending.extend(variables.storing_blocks(slot));
            while let Some(block) = pending.pop() {
                for join in frontiers.iter(block).filter(|&join| is_in_scope(join)) {
                    if has_phi_of[join].replace(slot) != Some(slot) {
                        joins.push(join);
                        pending.push(join);
                    }
                }
            }
            let ty = variables.ty(slot);
            if !module.is_plain_data(ty) && (!joins.is_empty() || variables.may_be_undefined(module, slot)) {
                variables.keep_in_memory(slot);
                joins.clear();
            }
            for join in joins.drain(..) {
                placed.add(module, join, slot, variables);
            }
        }
        placed
    }

    fn add(&mut self, module: &mut Module, join: Block, slot: Slot, variables: &Variables) {
        if self.in_block(join).next().is_none() {
            for (index, &pred) in module[join].preds().iter().enumerate() {
                self.edges.push(pred, (join, index));
            }
        }
        let ty = variables.ty(slot);
        let operands = Operands::from_elem(module.undef(ty), module[join].preds().len());
        // A mediump variable keeps its values at that precision from one block to the next.
        let decorations = module.decorations_only(variables.variable(slot), spirv::Decoration::RelaxedPrecision);
        let phi = module.add(Inst::new(Op::Phi, ty).decorated(decorations), &operands);
        module.add_phi(join, phi);
        self.phis.push(join, (slot, phi));
    }

    pub fn in_block(&self, block: Block) -> impl Iterator<Item = (Slot, Value)> {
        self.phis.iter(block)
    }

    pub fn edges_from(&self, block: Block) -> impl Iterator<Item = (Block, usize)> {
        self.edges.iter(block)
    }
}

/// The dominance frontier of each block, after Cooper, Harvey and Kennedy.
fn frontiers(module: &Module, cfg: &Cfg) -> Lists<Block, Block> {
    let mut frontiers = Lists::new(module.block_count());
    for &join in cfg.blocks().iter().filter(|&&block| module[block].preds().len() > 1) {
        for &pred in module[join].preds().iter().filter(|&&pred| cfg.is_reachable(pred)) {
            let mut runner = Some(pred);
            while let Some(block) =
                runner.filter(|&block| runner != cfg.idom(join) && frontiers.iter(block).next() != Some(join))
            {
                frontiers.push(block, join);
                runner = cfg.idom(block);
            }
        }
    }
    frontiers
}
