//! Removes what edits have cut off.

use super::edges::{disconnect, jump, remove_pred_at};
use crate::ir::{Block, Module};
use crate::util::{Buffer, IdSet};

/// Forgets the unreachable blocks of the live functions, and empties those that a live header still needs: its merge block becomes
/// `OpUnreachable`, and its continue target a branch to the header.
pub fn prune(module: &mut Module) {
    if !module.needs_pruning {
        return;
    }
    let mut reachable = IdSet::new(module.block_count());
    let mut blocks: Buffer<Block> = Buffer::with_capacity(module.block_count());
    blocks.extend(
        module
            .live_functions
            .iter()
            .filter_map(|&func| module[func].entry)
            .filter(|&entry| reachable.insert(entry)),
    );
    let mut visited = 0;
    while let Some(&block) = blocks.get(visited) {
        for &succ in &module[block].succs {
            if reachable.insert(succ) {
                blocks.push(succ);
            }
        }
        visited += 1;
    }
    for &block in &blocks {
        let mut unchecked = module[block].preds.len();
        while let Some(index) = module[block].preds[..unchecked]
            .iter()
            .rposition(|&pred| !reachable.contains(pred))
        {
            remove_pred_at(module, block, index);
            unchecked = index;
        }
        let merge = module[block].merge;
        if let Some(unreachable) = merge.block().filter(|&merge| !reachable.contains(merge)) {
            clear(module, unreachable);
        }
        if let Some(unreachable) = merge.continue_target().filter(|&target| !reachable.contains(target)) {
            clear(module, unreachable);
            jump(module, unreachable, block);
        }
    }
    module.needs_pruning = false;
}

fn clear(module: &mut Module, block: Block) {
    let data = &mut module[block];
    data.phis.clear();
    data.body.clear();
    data.preds.clear();
    disconnect(module, block);
}
