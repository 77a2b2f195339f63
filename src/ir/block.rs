//! Basic blocks, and the structure that their headers declare.

use smallvec::SmallVec;

use super::{Inst, Loc, Module, Op, Type, Value};
use crate::util::id_type;

id_type! {
    /// A basic block.
    Block
}

/// The construct that a block is the header of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The block is no header.
    None,
    /// An `if` or a switch. The header itself runs before the construct.
    Selection {
        /// Where the arms meet.
        merge: Block,
        /// The `SelectionControl` mask.
        control: u32,
    },
    /// A loop. The header runs on every trip.
    Loop {
        /// Where a break goes.
        merge: Block,
        /// Where a continue goes. It is never the header.
        continue_target: Block,
        /// An `OpLoopMerge` whose operands are the `LoopControl` mask and its parameters.
        control: Value,
    },
}

impl Merge {
    /// The merge block, if this is a construct.
    #[inline]
    pub fn block(self) -> Option<Block> {
        match self {
            Merge::None => None,
            Merge::Selection { merge, .. } | Merge::Loop { merge, .. } => Some(merge),
        }
    }

    /// The continue target, if this is a loop.
    #[inline]
    pub fn continue_target(self) -> Option<Block> {
        match self {
            Merge::Loop { continue_target, .. } => Some(continue_target),
            _ => None,
        }
    }

    /// Whether this is a loop.
    #[inline]
    pub fn is_loop(self) -> bool {
        matches!(self, Merge::Loop { .. })
    }

    /// The same construct with its merge block and continue target renamed.
    pub fn map(self, rename: impl Fn(Block) -> Block) -> Self {
        match self {
            Merge::None => Merge::None,
            Merge::Selection { merge, control } => Merge::Selection {
                merge: rename(merge),
                control,
            },
            Merge::Loop {
                merge,
                continue_target,
                control,
            } => Merge::Loop {
                merge: rename(merge),
                continue_target: rename(continue_target),
                control,
            },
        }
    }
}

/// The contents of a block. Passes change `phis` and `body` freely, and leave the graph to `edit`.
#[derive(Clone, Debug)]
pub struct BlockData {
    /// The phis. Their operands run parallel to `preds`.
    pub phis: Vec<Value>,
    /// The instructions between the phis and the terminator.
    pub body: Vec<Value>,
    /// The last instruction.
    pub terminator: Value,

    pub(super) succs: SmallVec<[Block; 4]>,

    pub(super) preds: SmallVec<[Block; 4]>,

    pub(super) merge: Merge,
    /// Where [`Self::seek_pred`] last found a predecessor.
    cursor: u32,
}

impl BlockData {
    /// Where the terminator goes: true then false, or the default then each case. A block may appear twice.
    #[inline]
    pub fn succs(&self) -> &[Block] {
        &self.succs
    }

    /// The blocks that branch here, each once.
    #[inline]
    pub fn preds(&self) -> &[Block] {
        &self.preds
    }

    /// The construct that this block heads.
    #[inline]
    pub fn merge(&self) -> Merge {
        self.merge
    }

    /// The phis, the body and the terminator.
    #[inline]
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self.phis
            .iter()
            .chain(&self.body)
            .copied()
            .chain(std::iter::once(self.terminator))
    }

    /// The position of a predecessor, and so of its operand in each phi.
    pub fn pred_index(&self, pred: Block) -> Option<usize> {
        self.preds.iter().position(|&found| found == pred)
    }

    /// The same, searching outwards from the last one found. Passes edit blocks in order, so this takes constant
    /// time even where thousands of breaks meet.
    pub(super) fn seek_pred(&mut self, pred: Block) -> Option<usize> {
        if !self.preds.spilled() {
            return self.pred_index(pred);
        }
        let last = self.preds.len().min(self.cursor as usize);
        let mut outwards =
            (0..self.preds.len()).flat_map(|distance| [last + distance, last.wrapping_sub(distance + 1)]);
        outwards
            .find(|&index| self.preds.get(index) == Some(&pred))
            .inspect(|&index| self.cursor = index as u32)
    }
}

impl Module {
    /// How many blocks there are, dead ones included: the length of a side table.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Makes an empty block with no edges that ends in `OpUnreachable`.
    pub fn add_block(&mut self) -> Block {
        let terminator = self.push(Inst::new(Op::Unreachable, Type::VOID));
        self.add_block_ending_in(terminator)
    }

    /// Makes an empty block with no edges yet.
    pub fn add_block_ending_in(&mut self, terminator: Value) -> Block {
        let (phis, body, succs, preds) = Default::default();
        self.blocks.push(BlockData {
            phis,
            body,
            terminator,
            succs,
            preds,
            merge: Merge::None,
            cursor: 0,
        })
    }

    /// The opcode of a block's terminator.
    #[inline]
    pub fn ending(&self, block: Block) -> Op {
        self.op(self[block].terminator)
    }

    /// The source location of a block's terminator.
    pub fn ending_loc(&self, block: Block) -> Loc {
        self[self[block].terminator].loc
    }

    /// The condition or selector of a block that ends in a conditional branch or a switch.
    #[inline]
    pub fn condition(&self, block: Block) -> Option<Value> {
        let terminator = self[block].terminator;
        matches!(self.op(terminator), Op::BranchConditional | Op::Switch).then(|| self.operand(terminator, 0))
    }

    /// The `LoopControl` mask of a block; empty unless it heads a loop.
    pub fn loop_control(&self, block: Block) -> spirv::LoopControl {
        match self[block].merge {
            Merge::Loop { control, .. } => spirv::LoopControl::from_bits_retain(self.literal_operand(control, 0)),
            _ => spirv::LoopControl::NONE,
        }
    }

    /// The condition that the only edge into a block depends on, with the value that takes that edge.
    #[inline]
    pub fn entry_condition(&self, block: Block) -> Option<(Value, bool)> {
        let [pred] = self[block].preds[..] else { return None };
        let succs = &self[pred].succs;
        (self.ending(pred) == Op::BranchConditional && succs[0] != succs[1])
            .then(|| (self.operand(self[pred].terminator, 0), succs[0] == block))
    }

    /// The target of a block that ends in a plain branch.
    #[inline]
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        (self.ending(block) == Op::Branch).then(|| self[block].succs[0])
    }

    /// Whether each phi of a block has the same value on the edges at two positions.
    pub fn phis_agree(&self, block: Block, a: usize, b: usize) -> bool {
        self[block]
            .phis
            .iter()
            .all(|&phi| self.operand(phi, a) == self.operand(phi, b))
    }

    /// The body of a block without its debug markers: what decisions are based on.
    #[inline]
    pub fn code(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self[block]
            .body
            .iter()
            .copied()
            .filter(|&inst| !self.op(inst).is_marker())
    }

    /// Visits the body of a block while the module can be changed, and drops the instructions that `keep` refuses.
    #[inline(always)]
    pub fn retain_body(&mut self, block: Block, mut keep: impl FnMut(&mut Module, Value) -> bool) {
        let mut body = std::mem::take(&mut self[block].body);
        // Unlike `Vec::retain`, this calls `keep` from one place, so that it is inlined, and does not branch on it.
        let mut kept = 0;
        for position in 0..body.len() {
            let inst = body[position];
            body[kept] = inst;
            kept += usize::from(keep(self, inst));
        }
        body.truncate(kept);
        self[block].body = body;
    }

    /// About how many instructions a block is emitted as, debug information aside. A long one counts as several.
    pub fn block_size(&self, block: Block) -> usize {
        const OPERANDS_PER_INST: usize = 16;
        let data = &self[block];
        let insts = data.insts().filter(|&inst| !self.op(inst).is_marker());
        let size: usize = insts.map(|inst| 1 + self.operand_count(inst) / OPERANDS_PER_INST).sum();
        1 + size + usize::from(data.merge != Merge::None)
    }
}
