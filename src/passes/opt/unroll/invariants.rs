//! Counts the instructions that the copies of an unrolled loop would share.

use smallvec::SmallVec;

use crate::analysis::motion::is_speculatable;
use crate::ir::{Block, Module, Value};

/// The most instructions in a loop that is looked at. A larger one grows by unrolling, whatever its copies share.
const MAX_SIZE: usize = 24;

/// `blocks` are those of the loop, from its header on. Only a header, a body and a continue target are looked at.
pub(super) fn count(module: &Module, blocks: &[Block]) -> usize {
    if blocks.len() > 3 || blocks.iter().map(|&block| module[block].body.len()).sum::<usize>() > MAX_SIZE {
        return 0;
    }
    let mut varying = SmallVec::<[Value; MAX_SIZE]>::new();
    let mut count = 0;
    for &block in blocks {
        varying.extend_from_slice(&module[block].phis);
        for inst in module.code(block) {
            if module.operands(inst).any(|operand| varying.contains(&operand)) || !is_speculatable(module, inst) {
                varying.push(inst);
            } else {
                count += 1;
            }
        }
    }
    count
}
