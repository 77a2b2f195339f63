//! Finds where a short-lived variable is live, so that it gets no phis beyond that.
//!
//! The temporary of a `?:` would otherwise get one at the end of every construct around it, with an operand for each
//! break. Tracing a long life would cost more than the phis that it saves.

use super::variables::{Slot, Variables};
use crate::ir::{Block, Module};
use crate::util::{Buffer, IdMap};

/// The most edges that are followed for one variable.
const MAX_EDGES: usize = 48;

pub(super) struct ShortLives {
    /// For each block, the latest variable that is live on entry to it, and the latest that it replaces.
    live_in: IdMap<Block, Option<Slot>>,
    replaced: IdMap<Block, Option<Slot>>,
    pending: Buffer<Block>,
}

impl ShortLives {
    pub fn new(module: &Module) -> Self {
        let blocks = module.block_count();
        Self {
            live_in: IdMap::new(blocks),
            replaced: IdMap::new(blocks),
            pending: Buffer::with_capacity(0),
        }
    }

    /// Says whether the life is short, and so whether [`Self::is_live_in`] holds until the next call.
    pub fn trace(&mut self, module: &Module, variables: &Variables, slot: Slot) -> bool {
        for block in variables.replacing_blocks(slot) {
            self.replaced[block] = Some(slot);
        }
        self.pending.clear();
        self.pending.extend(variables.exposed_blocks(slot));
        let mut edges = 0;
        while let Some(block) = self.pending.pop() {
            if self.live_in[block].replace(slot) != Some(slot) {
                edges += module[block].preds().len();
                if edges > MAX_EDGES {
                    return false;
                }
                self.pending.extend(
                    module[block]
                        .preds()
                        .iter()
                        .filter(|&&pred| self.replaced[pred] != Some(slot)),
                );
            }
        }
        true
    }

    pub fn is_live_in(&self, block: Block, slot: Slot) -> bool {
        self.live_in[block] == Some(slot)
    }
}
