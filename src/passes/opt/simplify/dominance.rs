//! Dominance as the walk has changed it.
//!
//! Once a branch is folded, the arm that remains dominates the merge block, so its values can be reused there. Knowing
//! that at once spares a second round, which every variant of a specialized shader would otherwise need.

use crate::analysis::Cfg;
use crate::ir::{Block, Module};
use crate::util::IdMap;

/// How often each block may be given more to dominate, on average, which keeps deep nests of folded branches linear.
const MAX_EXTENSIONS: usize = 8;

pub(super) struct Dominance<'a> {
    cfg: &'a Cfg,
    /// The immediate dominators that are lower than they were.
    lowered: IdMap<Block, Option<Block>>,
    /// For a block that dominates more than it did, the position in the preorder at which that ends.
    ends: IdMap<Block, u32>,
    /// `None` once it has run out.
    fuel: Option<usize>,
}

impl<'a> Dominance<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        Self {
            cfg,
            lowered: IdMap::default(),
            ends: IdMap::default(),
            fuel: Some(MAX_EXTENSIONS * cfg.blocks().len()),
        }
    }

    /// Whether a block that the walk has entered dominates the one that it is in. It does not hold for any other.
    #[inline]
    pub fn covers(&self, earlier: Block, current: Block) -> bool {
        self.cfg.dominates(earlier, current) || self.cfg.preorder_position(current) < self.ends.get(earlier)
    }

    /// Whether nothing has been left out for want of fuel.
    pub fn is_complete(&self) -> bool {
        self.fuel.is_some()
    }

    /// Notes the next block of the preorder, which may have lost predecessors.
    pub fn enter(&mut self, module: &Module, block: Block) {
        let cfg = self.cfg;
        let forward = module[block]
            .preds()
            .iter()
            .copied()
            .filter(|&pred| !cfg.is_back_edge(pred, block));
        let mut above = forward.reduce(|a, b| cfg.common_dominator(a, b));
        if above == cfg.idom(block) {
            return;
        }
        self.lowered.set(block, above);
        let end = cfg.preorder_position(block) + cfg.subtree(block).block_count() as u32;
        while let Some(dominator) = above.filter(|&dominator| !cfg.dominates(dominator, block)) {
            self.fuel = self.fuel.and_then(|fuel| fuel.checked_sub(1));
            if self.fuel.is_none() {
                return;
            }
            self.ends.set(dominator, end);
            above = self.lowered.get(dominator).or(cfg.idom(dominator));
        }
    }
}
