//! Structured order: the reverse postorder of a walk that takes the merge block, then the continue target, then the
//! successors. Each construct is one interval of it, from its header up to its merge block.

use crate::ir::{Block, Module};
use crate::util::{Buffer, IdSet};

/// Scratch space for ordering one function after another.
pub(super) struct Walk {
    seen: IdSet<Block>,
    /// Each block, and whether everything after it has been ordered.
    stack: Buffer<(Block, bool)>,
}

impl Walk {
    pub fn new(module: &Module) -> Self {
        Self {
            seen: IdSet::new(module.block_count()),
            stack: Buffer::with_capacity(32),
        }
    }

    /// Appends the blocks of one function to `order`.
    pub fn append(&mut self, module: &Module, entry: Block, order: &mut Vec<Block>) {
        let start = order.len();
        self.stack.push((entry, false));
        while let Some((block, is_finished)) = self.stack.pop() {
            if is_finished {
                order.push(block);
            } else if self.seen.insert(block) {
                let data = &module[block];
                self.stack.push((block, true));
                for &succ in data.succs() {
                    self.visit(succ);
                }
                if let Some(target) = data.merge().continue_target() {
                    self.visit(target);
                }
                if let Some(merge) = data.merge().block() {
                    self.visit(merge);
                }
            }
        }
        order[start..].reverse();
    }

    fn visit(&mut self, block: Block) {
        if !self.seen.contains(block) {
            self.stack.push((block, false));
        }
    }
}
