//! Splitting and joining blocks.

use std::mem::take;

use super::edges::{jump, remove_pred_at, rename_pred, rename_succ, set_merge};
use crate::ir::{Block, Merge, Module, Op};

/// Moves the body from `at` on, and the terminator, to a new block that this one branches to.
///
/// A selection goes with its branch. A loop stays with its phis.
pub fn split_block(module: &mut Module, block: Block, at: usize) -> Block {
    let rest = module.add_block();
    let mut moved = module.empty_list();
    moved.extend(module[block].body.drain(at..));
    module[rest].body = moved;
    move_ending(module, block, rest);
    if !module[block].merge.is_loop() {
        module[rest].merge = std::mem::replace(&mut module[block].merge, Merge::None);
    }
    jump(module, block, rest);
    rest
}

/// Moves a loop to a new header, which it returns. The old one keeps the edges from outside and whatever role it had,
/// and is left with nothing but phis and a branch to the new one.
pub fn detach_loop(module: &mut Module, block: Block, latch: Block) -> Block {
    let merge = std::mem::replace(&mut module[block].merge, Merge::None);
    let header = split_block(module, block, 0);
    module[header].merge = merge;
    let back_edge = module[block]
        .pred_index(latch)
        .expect("the latch branches to the header");
    for phi in take(&mut module[block].phis) {
        let entering = module.duplicate(phi);
        module[block].phis.push(entering);
        module.set_operands(phi, &[entering, module.operand(phi, back_edge)]);
        module[header].phis.push(phi);
    }
    remove_pred_at(module, block, back_edge);
    rename_succ(module, latch, block, header);
    module[header].preds.push(latch);
    header
}

/// Puts a new, empty block on an edge.
pub fn split_edge(module: &mut Module, from: Block, to: Block) -> Block {
    let middle = module.add_block();
    rename_succ(module, from, to, middle);
    rename_pred(module, to, from, middle);
    module[middle].preds.push(from);
    module[middle].succs.push(to);
    let (terminator, loc) = (module[middle].terminator, module.ending_loc(from));
    (module[terminator].op, module[terminator].loc) = (Op::Branch, loc);
    module.note_graph_edit();
    middle
}

/// Moves everything in a block to the end of its only predecessor, which branches nowhere else.
///
/// At most one of the two may be a header, and whoever names `second` in a merge must be told.
pub fn fuse_blocks(module: &mut Module, first: Block, second: Block) {
    for phi in take(&mut module[second].phis) {
        if !module.forward(phi, module.operand(phi, 0)) {
            module[first].body.push(phi);
        }
    }
    let mut body = take(&mut module[second].body);
    if module[first].body.is_empty() {
        std::mem::swap(&mut module[first].body, &mut body);
    } else {
        module[first].body.append(&mut body);
    }
    module.recycle_list(body);
    if module[second].merge != Merge::None {
        module[first].merge = std::mem::replace(&mut module[second].merge, Merge::None);
    }
    module[second].preds.clear();
    move_ending(module, second, first);
    module.note_graph_edit();
}

/// Sends the only edge into an empty block straight to where that block branches.
///
/// If that makes two edges from one block, the target's phis must agree on them.
pub fn skip_block(module: &mut Module, block: Block) {
    let (pred, target) = (module[block].preds[0], module[block].succs[0]);
    let index = module[target]
        .seek_pred(block)
        .expect("the block branches to its target");
    if module[pred].succs.contains(&target) {
        remove_pred_at(module, target, index);
    } else {
        module[target].preds[index] = pred;
    }
    rename_succ(module, pred, block, target);
    abandon(module, block);
}

/// Sends the cases of a switch straight to its merge block, where they are `is_empty` and only branch there.
///
/// A switch is one predecessor however many cases it has, so they must agree on the operand of each phi.
pub fn skip_cases(module: &mut Module, switch: Block, merge: Block, is_empty: impl Fn(&Module, Block) -> bool) {
    for index in (0..module[merge].preds.len()).rev() {
        let case = module[merge].preds[index];
        if module[case].preds[..] != [switch] || !is_empty(module, case) {
            continue;
        }
        match module[merge].seek_pred(switch) {
            Some(direct) if !module.phis_agree(merge, direct, index) => continue,
            Some(_) => remove_pred_at(module, merge, index),
            None => module[merge].preds[index] = switch,
        }
        abandon(module, case);
    }
    let skip = |&case: &Block| if module[case].preds.is_empty() { merge } else { case };
    module[switch].succs = module[switch].succs.iter().map(skip).collect();
}

/// Makes a selection branch straight to its merge block, which has no phis. `arms` are all the blocks in between.
pub fn skip_selection(module: &mut Module, header: Block, merge: Block, arms: &[Block]) {
    for &block in arms {
        abandon(module, block);
    }
    module[header].succs.clear();
    module[merge].preds.clear();
    set_merge(module, header, Merge::None);
    jump(module, header, merge);
}

/// Cuts off a block that its neighbours no longer name.
fn abandon(module: &mut Module, block: Block) {
    module[block].preds.clear();
    module[block].succs.clear();
    module.rewrite(module[block].terminator, Op::Unreachable, &[]);
    module.note_graph_edit();
}

/// Gives `to` the terminator and successors of `from`, which is left with none.
fn move_ending(module: &mut Module, from: Block, to: Block) {
    let succs = take(&mut module[from].succs);
    for &succ in &succs {
        rename_pred(module, succ, from, to);
    }
    module[to].succs = succs;
    let (moved, spare) = (module[from].terminator, module[to].terminator);
    (module[from].terminator, module[to].terminator) = (spare, moved);
    module.rewrite(spare, Op::Unreachable, &[]);
    module[spare].loc = module[moved].loc;
}
