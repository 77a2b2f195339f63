//! Structured order: the reverse postorder of a walk that takes the merge block, then the continue target, then the
//! successors. Each construct is one interval of it, from its header up to its merge block.

use crate::ir::{Block, Merge, Module};
use crate::util::{Buffer, IdMap};

/// Scratch space for ordering one function after another.
pub(super) struct Walk {
    is_seen: IdMap<Block, bool>,
    /// Each block, and whether everything after it has been ordered.
    stack: Buffer<(Block, bool)>,
}

impl Walk {
    pub fn new(module: &Module) -> Self {
        Self {
            is_seen: IdMap::new(module.block_count()),
            stack: Buffer::with_capacity(32),
        }
    }

    /// Appends the blocks of one function to `order`.
    #[inline(never)]
    pub fn append(&mut self, module: &Module, entry: Block, order: &mut Vec<Block>) {
        let (start, is_seen, stack) = (order.len(), &mut self.is_seen, &mut *self.stack);
        stack.push((entry, false));
        while let Some(top) = stack.last_mut() {
            let (block, is_finished) = *top;
            if is_finished || std::mem::replace(&mut is_seen[block], true) {
                stack.pop();
                order.extend(is_finished.then_some(block));
                continue;
            }
            top.1 = true;
            let mut visit = |next: Block| {
                if !is_seen[next] {
                    stack.push((next, false));
                }
            };
            for &succ in module[block].succs() {
                visit(succ);
            }
            match module[block].merge() {
                Merge::None => {}
                Merge::Selection { merge, .. } => visit(merge),
                Merge::Loop {
                    merge, continue_target, ..
                } => {
                    visit(continue_target);
                    visit(merge);
                }
            }
        }
        order[start..].reverse();
    }
}
