//! The dominator tree.
//!
//! Structured graphs are reducible, so one pass in structured order is enough: a block's dominator is the common
//! ancestor of its forward predecessors. An unreachable merge block or continue target hangs under its header.

use super::constructs::Nesting;
use super::{Cfg, Role};
use crate::ir::{Block, Module};
use crate::util::{Buffer, IdMap};

#[derive(Clone, Copy, Default)]
pub(super) struct Dominance {
    parent: Option<Block>,
    /// A farther ancestor, spaced as in Myers' skew-binary lists, so that any climb takes logarithmic time.
    jump: Option<Block>,
    depth: u32,
    /// The position in the preorder.
    enter: u32,
    /// The number of blocks dominated.
    size: u32,
    is_reachable: bool,
}

type Tree = IdMap<Block, Dominance>;

/// The blocks that one block dominates, as a stretch of the preorder. The default is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Subtree {
    enter: u32,
    size: u32,
}

impl Subtree {
    /// No block either, but not the default.
    pub const EMPTY: Self = Self { enter: 1, size: 0 };
    /// Every block of every function.
    pub const ALL: Self = Self {
        enter: 0,
        size: u32::MAX,
    };

    /// How many blocks it holds.
    pub fn block_count(self) -> usize {
        self.size as usize
    }

    /// Whether it holds the block at a [place in the preorder](Cfg::preorder_position).
    #[inline]
    pub fn contains(self, position: u32) -> bool {
        position.wrapping_sub(self.enter) < self.size
    }
}

/// The tree, and its preorder with children in structured order.
pub(super) fn compute(
    module: &Module,
    order: &[Block],
    positions: &IdMap<Block, u32>,
    nesting: &IdMap<Block, Nesting>,
) -> (Tree, Buffer<Block>) {
    let mut tree = Tree::new(module.block_count());
    for &block in order {
        let (position, mut parent, mut is_reachable) = (positions[block], None, true);
        for &pred in module[block].preds() {
            if positions[pred] < position {
                parent = Some(parent.map_or(pred, |other| common_ancestor(&tree, positions, other, pred)));
            }
        }
        if parent.is_none()
            && let Role::MergeOf(header) | Role::ContinueOf(header) = nesting[block].role
            && positions[header] < position
        {
            (parent, is_reachable) = (Some(header), false);
        }
        tree[block] = Dominance {
            size: 1,
            is_reachable,
            ..parent.map_or_else(Dominance::default, |parent| child_of(&tree, parent))
        };
    }
    // Going backwards, each subtree is complete when it is reached, and is placed before its later siblings.
    for &block in order.iter().rev() {
        if let Some(parent) = tree[block].parent {
            tree[parent].size += tree[block].size;
            tree[block].enter = tree[parent].size - 1;
        }
    }
    let (mut preorder, mut next_root) = (Buffer::from_iter(order.iter().copied()), 0);
    for &block in order {
        let Dominance {
            parent,
            enter: distance_from_end,
            size,
            ..
        } = tree[block];
        let enter = parent.map_or(next_root, |parent| {
            tree[parent].enter + tree[parent].size - distance_from_end
        });
        next_root = next_root.max(enter + size);
        tree[block].enter = enter;
        preorder[enter as usize] = block;
    }
    (tree, preorder)
}

fn child_of(tree: &Tree, parent: Block) -> Dominance {
    let near = tree[parent].jump.unwrap_or(parent);
    let far = tree[near].jump.unwrap_or(near);
    let is_balanced = tree[parent].depth - tree[near].depth == tree[near].depth - tree[far].depth;
    let jump = Some(if is_balanced { far } else { parent });
    Dominance {
        parent: Some(parent),
        jump,
        depth: tree[parent].depth + 1,
        ..Dominance::default()
    }
}

fn common_ancestor(tree: &Tree, positions: &IdMap<Block, u32>, mut a: Block, mut b: Block) -> Block {
    while a != b {
        if positions[a] < positions[b] {
            (a, b) = (b, a);
        }
        let step = tree[a]
            .jump
            .filter(|&jump| positions[jump] >= positions[b])
            .or(tree[a].parent);
        // Only a malformed graph, which the verifier is about to reject, has two roots.
        let Some(step) = step else { break };
        a = step;
    }
    b
}

impl Cfg {
    /// Every block in dominator-tree preorder. A block follows all its forward predecessors here too.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The immediate dominator; `None` for the entry of a function.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        self.dominance[block].parent
    }

    /// Whether every path to `b` passes through `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.subtree(a).contains(self.preorder_position(b))
    }

    /// The blocks that a block dominates.
    #[inline]
    pub fn subtree(&self, block: Block) -> Subtree {
        Subtree {
            enter: self.dominance[block].enter,
            size: self.dominance[block].size,
        }
    }

    /// The place of a block in [`Self::preorder`].
    #[inline]
    pub fn preorder_position(&self, block: Block) -> u32 {
        self.dominance[block].enter
    }

    /// The lowest block that dominates two blocks of one function.
    #[inline]
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        common_ancestor(&self.dominance, &self.positions, a, b)
    }

    /// Whether a block can run: false for a merge block or continue target that only its header keeps.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.dominance[block].is_reachable
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::graph::{add_edge, set_entry};
    use crate::ir::{Inst, Op, Preamble, Type};
    use crate::util::IdSet;

    /// The definition itself: without `a`, no path from the entry reaches `b`.
    fn dominates_slowly(module: &Module, entry: Block, a: Block, b: Block) -> bool {
        let (mut seen, mut pending) = (IdSet::default(), vec![entry]);
        while let Some(block) = pending.pop() {
            if block != a && seen.insert(block) {
                pending.extend(module[block].succs());
            }
        }
        !seen.contains(b)
    }

    /// A reducible graph: forward edges that reach every block, and back edges to dominators.
    fn random_graph(random: &mut fastrand::Rng) -> (Module, Vec<Block>) {
        let mut module = Module::new(Preamble::default(), 0);
        let signature = module.declaration(Type::VOID);
        let func = module.add_function(Inst::new(Op::Function, Type::VOID), signature, 0);
        let blocks: Vec<Block> = (0..random.usize(2..40)).map(|_| module.add_block()).collect();
        set_entry(&mut module, func, blocks[0]);
        let link = |module: &mut Module, from: Block, to: Block| {
            if !module[from].succs().contains(&to) {
                add_edge(module, from, to);
            }
        };
        for (index, &block) in blocks.iter().enumerate().skip(1) {
            for _ in 0..random.usize(1..3) {
                link(&mut module, blocks[random.usize(index.saturating_sub(4)..index)], block);
            }
        }
        for _ in 0..blocks.len() {
            let [header, latch] = [0; 2].map(|_| blocks[random.usize(1..blocks.len())]);
            if dominates_slowly(&module, blocks[0], header, latch) {
                link(&mut module, latch, header);
            }
        }
        (module, blocks)
    }

    #[test]
    fn the_tree_agrees_with_the_definition() {
        for seed in 0..100 {
            let (module, blocks) = random_graph(&mut fastrand::Rng::with_seed(seed));
            let cfg = Cfg::new(&module, module.live_functions());
            for &a in &blocks {
                for &b in &blocks {
                    assert_eq!(
                        cfg.dominates(a, b),
                        dominates_slowly(&module, blocks[0], a, b),
                        "seed {seed}"
                    );
                    let is_above_both = |&&above: &&Block| cfg.dominates(above, a) && cfg.dominates(above, b);
                    assert_eq!(
                        Some(&cfg.common_dominator(a, b)),
                        cfg.blocks().iter().rfind(is_above_both),
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
