//! Adding and removing edges.

use smallvec::SmallVec;

use crate::ir::{Block, Func, Merge, Module, Op, Operands, Value};

/// Gives a block another terminator. A phi gets an undefined operand for each new edge.
pub fn set_ending(module: &mut Module, block: Block, op: Op, operands: &[Value], succs: &[Block]) {
    let old = std::mem::replace(&mut module[block].succs, SmallVec::from_slice(succs));
    for &succ in old.iter().filter(|succ| !succs.contains(succ)) {
        remove_pred(module, succ, block);
        module.needs_pruning = true;
    }
    for (index, &succ) in succs.iter().enumerate() {
        if !old.contains(&succ) && !succs[..index].contains(&succ) {
            add_preds(module, succ, &[block]);
        }
    }
    module.rewrite(module[block].terminator, op, operands);
    module.note_graph_edit();
}

/// Makes a block end in a plain branch.
pub fn jump(module: &mut Module, block: Block, target: Block) {
    set_ending(module, block, Op::Branch, &[], &[target]);
}

/// Makes a block end in `OpUnreachable`, and head no construct.
pub fn disconnect(module: &mut Module, block: Block) {
    set_ending(module, block, Op::Unreachable, &[], &[]);
    module[block].merge = Merge::None;
}

/// Changes the construct that a block heads.
pub fn set_merge(module: &mut Module, block: Block, merge: Merge) {
    // A continue target that only its loop has kept still branches to the header.
    module.needs_pruning |= module[block].merge.is_loop() && !merge.is_loop();
    module[block].merge = merge;
    module.note_graph_edit();
}

/// Records new predecessors, whose phi operands are undefined.
pub(super) fn add_preds(module: &mut Module, block: Block, preds: &[Block]) {
    module[block].preds.extend_from_slice(preds);
    for index in 0..module[block].phis.len() {
        let phi = module[block].phis[index];
        let undef = module.undef(module.ty(phi));
        let operands: Operands = module.operands(phi).chain(preds.iter().map(|_| undef)).collect();
        module.set_operands(phi, &operands);
    }
}

pub(super) fn remove_pred(module: &mut Module, block: Block, pred: Block) {
    if let Some(index) = module[block].seek_pred(pred) {
        remove_pred_at(module, block, index);
    }
}

pub(super) fn remove_pred_at(module: &mut Module, block: Block, index: usize) {
    module[block].preds.swap_remove(index);
    for position in 0..module[block].phis.len() {
        module.swap_remove_operand(module[block].phis[position], index);
    }
}

/// Says that an edge into a block now comes from elsewhere. Its phi operands stay as they are.
pub(super) fn rename_pred(module: &mut Module, block: Block, old: Block, new: Block) {
    if let Some(index) = module[block].seek_pred(old) {
        module[block].preds[index] = new;
    }
}

pub(super) fn rename_succ(module: &mut Module, block: Block, old: Block, new: Block) {
    for succ in &mut module[block].succs {
        *succ = if *succ == old { new } else { *succ };
    }
}

/// Makes a conditional branch test `opposite`, the negation of its condition, and swaps its targets to match.
pub fn invert_branch(module: &mut Module, block: Block, opposite: Value) {
    let terminator = module[block].terminator;
    let operands: Operands = [opposite]
        .into_iter()
        .chain(module.operands_from(terminator, 1).rev())
        .collect();
    module.set_operands(terminator, &operands);
    module[block].succs.reverse();
    module.note_graph_edit();
}

/// Makes a block the first of its function.
pub fn set_entry(module: &mut Module, func: Func, entry: Block) {
    module[func].entry = Some(entry);
    module.note_graph_edit();
}

/// Gives a block one more successor, while the graph is first built. Phis are left to the caller, and all the edges
/// from one block must be added together.
#[inline]
pub fn add_edge(module: &mut Module, from: Block, to: Block) {
    module[from].succs.push(to);
    if module[to].preds.last() != Some(&from) {
        module[to].preds.push(from);
    }
    module.note_graph_edit();
}

/// Makes `target` the first successor of each source, whose terminator has been rewritten to take it. Phis get
/// undefined operands, all at once, since each addition copies them.
pub fn add_branches(module: &mut Module, sources: &[Block], target: Block) {
    for &source in sources {
        module[source].succs.insert(0, target);
    }
    add_preds(module, target, sources);
    module.needs_pruning = true;
    module.note_graph_edit();
}
