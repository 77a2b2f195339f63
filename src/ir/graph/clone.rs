//! Copies a region of blocks.

use crate::ir::{Block, Module, Value};
use crate::util::IdMap;

/// Copies regions, remembering what stands for what in the latest copy. One cloner serves a whole pass, because its
/// tables are as large as the module.
#[derive(Default)]
pub struct Cloner {
    values: IdMap<Value, Option<Value>>,
    blocks: IdMap<Block, Option<Block>>,
    mapped_values: Vec<Value>,
    mapped_blocks: Vec<Block>,
    copies: Vec<Value>,
}

impl Cloner {
    /// Forgets the latest copy.
    pub fn reset(&mut self) {
        for value in self.mapped_values.drain(..) {
            self.values[value] = None;
        }
        for block in self.mapped_blocks.drain(..) {
            self.blocks[block] = None;
        }
        self.copies.clear();
    }

    /// Every instruction of the latest copy.
    pub fn copies(&self) -> &[Value] {
        &self.copies
    }

    /// Makes the next copy use `new` for `old`. If `old` is a phi or instruction of the region, it is left out.
    #[inline]
    pub fn substitute(&mut self, old: Value, new: Value) {
        self.values.set(old, Some(new));
        self.mapped_values.push(old);
    }

    /// What stands for a value in the latest copy.
    #[inline]
    pub fn value(&self, value: Value) -> Value {
        self.values.get(value).unwrap_or(value)
    }

    /// What stands for a block in the latest copy.
    #[inline]
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(block).unwrap_or(block)
    }

    /// Copies blocks. Edges from outside the region are left out, so a block that has one must have its phis
    /// substituted. Edges that leave it are unknown to their targets, and must be redirected.
    pub fn clone_region(&mut self, module: &mut Module, region: &[Block]) {
        for &block in region {
            let terminator = module.duplicate(module[block].terminator);
            let copy = module.add_block_ending_in(terminator);
            self.copies.push(terminator);
            self.blocks.set(block, Some(copy));
            self.mapped_blocks.push(block);
            module[copy].phis = self.duplicate_all(module, |module| &module[block].phis);
            module[copy].body = self.duplicate_all(module, |module| &module[block].body);
        }
        for &block in region {
            let copy = self.block(block);
            module[copy].succs = module[block].succs.iter().map(|&succ| self.block(succ)).collect();
            // A predecessor that is waiting to be pruned keeps its slot, so that phi operands still line up.
            let keeps_slots = !module[copy].phis.is_empty();
            let preds = module[block]
                .preds
                .iter()
                .filter(|&&pred| keeps_slots || self.blocks.get(pred).is_some());
            module[copy].preds = preds.map(|&pred| self.block(pred)).collect();
            module[copy].merge = module[block].merge.map(|named| self.block(named));
        }
        self.rename_operands(module);
        module.note_graph_edit();
        module.needs_pruning = true;
    }

    /// Copies the body of a block that has no phis. The [copies](Self::copies) are in no block.
    pub fn clone_body(&mut self, module: &mut Module, block: Block) {
        for index in 0..module[block].body.len() {
            self.duplicate(module, module[block].body[index]);
        }
        self.rename_operands(module);
    }

    /// Lets instructions stand for themselves, where the originals are needed no more.
    pub fn keep(&mut self, originals: impl Iterator<Item = Value>) {
        self.copies.extend(originals);
    }

    fn rename_operands(&self, module: &mut Module) {
        for &copy in &self.copies {
            module.map_operands(copy, |operand| self.value(operand));
        }
    }

    #[inline]
    fn duplicate(&mut self, module: &mut Module, original: Value) {
        if self.values.get(original).is_none() && (!module.op(original).is_marker() || module.debug.may_add_marker()) {
            let copy = module.duplicate(original);
            self.substitute(original, copy);
            self.copies.push(copy);
        }
    }

    fn duplicate_all(&mut self, module: &mut Module, list: impl Fn(&Module) -> &Vec<Value>) -> Vec<Value> {
        let first = self.copies.len();
        for index in 0..list(module).len() {
            self.duplicate(module, list(module)[index]);
        }
        module.new_list(&self.copies[first..])
    }
}
