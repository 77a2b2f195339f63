//! The order, dominator tree and construct tree of a set of functions.

use std::ops::Range;

use smallvec::SmallVec;

use super::constructs::{self, Nesting};
use super::dominators::{self, Dominance};
use super::order::Walk;
use crate::ir::{Block, Func, Module, Printed};
use crate::util::{Buffer, IdMap};

/// Everything that is derived from the control-flow graph. It must have been pruned: the only unreachable blocks are
/// then the empty merge blocks and continue targets that a live header needs.
///
/// One `Cfg` covers many functions, so that a pass makes its side tables once and not for each of them.
pub struct Cfg {
    /// The count of edits that this was computed after.
    graph_edits: u64,
    order: Buffer<Block>,
    functions: SmallVec<[(Func, Range<usize>); 1]>,
    pub(super) positions: IdMap<Block, u32>,
    pub(super) nesting: IdMap<Block, Nesting>,
    pub(super) switches: Buffer<Block>,
    pub(super) dominance: IdMap<Block, Dominance>,
    pub(super) preorder: Buffer<Block>,
}

impl Cfg {
    /// Analyses those of the functions that have a body.
    pub fn new(module: &Module, functions: &[Func]) -> Self {
        let mut order = Buffer::with_capacity(module.block_count());
        let mut walk = Walk::new(module);
        let with_range = |&func: &Func| {
            let start = order.len();
            walk.append(module, module[func].entry()?, &mut order);
            Some((func, start..order.len()))
        };
        let functions = functions.iter().filter_map(with_range).collect();
        let mut positions = IdMap::filled(module.block_count(), u32::MAX);
        for (position, &block) in (0..).zip(&order) {
            positions[block] = position;
        }
        let (nesting, switches) = constructs::nest(module, &order);
        let (dominance, preorder) = dominators::compute(module, &order, &positions, &nesting);
        let cfg = Self {
            graph_edits: module.graph_edits(),
            order,
            functions,
            positions,
            nesting,
            switches,
            dominance,
            preorder,
        };
        debug_assert!(cfg.order.iter().all(|&block| cfg.is_pruned(module, block)));
        cfg
    }

    /// Whether the graph is still as it was when this was computed.
    #[inline]
    pub fn is_current(&self, module: &Module) -> bool {
        self.graph_edits == module.graph_edits()
    }

    fn is_pruned(&self, module: &Module, block: Block) -> bool {
        module[block]
            .preds()
            .iter()
            .all(|&pred| self.positions[pred] != u32::MAX)
            && (!module[block].preds().is_empty() || self.idom(block).is_none() || module[block].insts().count() == 1)
    }

    /// Every block in structured order, one function after another. Definitions come before their uses.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// Each function with its blocks, of which the first is the entry.
    pub fn functions(&self) -> impl DoubleEndedIterator<Item = (Func, &[Block])> + ExactSizeIterator {
        self.functions
            .iter()
            .map(|(func, range)| (*func, &self.order[range.clone()]))
    }

    /// The function that a block is in.
    pub fn function_of(&self, block: Block) -> Func {
        let earlier = self
            .functions
            .partition_point(|(_, range)| range.end <= self.position(block));
        self.functions[earlier].0
    }

    /// The place of a block in [`Self::blocks`].
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.positions[block] as usize
    }

    /// Whether an edge goes back to a loop header.
    #[inline]
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.positions[from] >= self.positions[to]
    }

    /// The functions as text.
    pub fn print<'a>(&self, module: &'a Module) -> Printed<'a> {
        let with_depths = |blocks: &[Block]| blocks.iter().map(|&block| (block, self.depth(block))).collect();
        Printed::new(
            module,
            self.functions()
                .map(|(func, blocks)| (func, with_depths(blocks)))
                .collect(),
        )
    }
}
