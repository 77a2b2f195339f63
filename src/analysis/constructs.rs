//! The construct tree. A loop is always the construct, which includes blocks that end in a break.

use super::Cfg;
use crate::ir::{Block, Merge, Module, Op};
use crate::util::{Buffer, IdMap};

/// What a header has declared a block to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// No header names it.
    #[default]
    Plain,
    /// The merge block of this header.
    MergeOf(Block),
    /// The continue target of this header.
    ContinueOf(Block),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    scope: Scope,
    pub role: Role,
    is_loop_header: bool,
}

/// The constructs around a block, not counting one that it heads.
#[derive(Clone, Copy, Default)]
struct Scope {
    parent: Option<Block>,
    innermost_loop: Option<Block>,
    breakable: Option<Block>,
    depth: u16,
    in_continue: bool,
}

/// The nesting of each block, and the headers of the switches.
pub(super) fn nest(module: &Module, order: &[Block]) -> (IdMap<Block, Nesting>, Buffer<Block>) {
    let mut nesting: IdMap<Block, Nesting> = IdMap::new(module.block_count());
    let (mut scope, mut switches) = (Scope::default(), Buffer::default());
    for &block in order {
        match nesting[block].role {
            Role::Plain => {}
            Role::MergeOf(header) => scope = nesting[header].scope,
            Role::ContinueOf(_) => scope.in_continue = true,
        }
        nesting[block].scope = scope;
        let merge = module[block].merge();
        let Some(merge_block) = merge.block() else { continue };
        nesting[merge_block].role = Role::MergeOf(block);
        scope.parent = Some(block);
        scope.depth = scope.depth.saturating_add(1);
        if let Merge::Loop { continue_target, .. } = merge {
            nesting[continue_target].role = Role::ContinueOf(block);
            nesting[block].is_loop_header = true;
            (scope.innermost_loop, scope.breakable) = (Some(block), Some(block));
        } else if module.ending(block) == Op::Switch {
            scope.breakable = Some(block);
            switches.push(block);
        }
    }
    (nesting, switches)
}

impl Cfg {
    /// The header of each switch, in structured order.
    pub fn switches(&self) -> &[Block] {
        &self.switches
    }

    /// What a header has declared the block to be.
    #[inline]
    pub fn role(&self, block: Block) -> Role {
        self.nesting[block].role
    }

    /// The header of the innermost construct around a block, not counting one that it heads.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nesting[block].scope.parent
    }

    /// The header of the innermost construct that a block's instructions run in: itself, for a loop header.
    #[inline]
    pub fn construct(&self, block: Block) -> Option<Block> {
        if self.nesting[block].is_loop_header {
            Some(block)
        } else {
            self.parent(block)
        }
    }

    /// The header of the innermost loop that a block's instructions run in.
    #[inline]
    pub fn innermost_loop(&self, block: Block) -> Option<Block> {
        if self.nesting[block].is_loop_header {
            Some(block)
        } else {
            self.outer_loop(block)
        }
    }

    /// The header of the innermost loop around a block, not counting one that it heads.
    #[inline]
    pub fn outer_loop(&self, block: Block) -> Option<Block> {
        self.nesting[block].scope.innermost_loop
    }

    /// The header of the outermost loop around `block` that starts after `start`: one that repeats the first, but not
    /// the second.
    pub fn outermost_loop_after(&self, block: Block, start: Block) -> Option<Block> {
        let loops = std::iter::successors(self.innermost_loop(block), |&header| self.outer_loop(header));
        loops
            .take_while(|&header| self.position(header) > self.position(start))
            .last()
    }

    /// The header of the innermost loop or switch around a block, not counting one that it heads.
    #[inline]
    pub fn breakable(&self, block: Block) -> Option<Block> {
        self.nesting[block].scope.breakable
    }

    /// How many constructs are around a block, not counting one that it heads.
    pub fn depth(&self, block: Block) -> usize {
        self.nesting[block].scope.depth.into()
    }

    /// Whether a block is in the continue construct of any loop.
    #[inline]
    pub fn in_continue_construct(&self, block: Block) -> bool {
        self.nesting[block].scope.in_continue
    }

    /// The blocks of a construct: its header, and everything before its merge block.
    pub fn construct_blocks(&self, module: &Module, header: Block) -> &[Block] {
        let end = module[header]
            .merge()
            .block()
            .map_or(self.position(header), |merge| self.position(merge));
        &self.blocks()[self.position(header)..end]
    }

    /// Whether a block is the header of a construct or lies inside it.
    #[inline]
    pub fn contains(&self, module: &Module, header: Block, block: Block) -> bool {
        let inside = |merge| (self.position(header)..self.position(merge)).contains(&self.position(block));
        module[header].merge().block().is_some_and(inside)
    }

    /// The block with the back edge of a loop.
    pub fn latch(&self, module: &Module, header: Block) -> Option<Block> {
        module[header]
            .preds()
            .iter()
            .copied()
            .find(|&pred| self.is_back_edge(pred, header))
    }
}
