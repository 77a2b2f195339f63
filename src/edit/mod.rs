//! Every change to the control-flow graph.
//!
//! Each primitive keeps predecessors and phis in step with successors, and marks the graph as stale. Blocks that it
//! cuts off stay behind until [`prune`] runs, which the pipeline does before the next pass. So edits are cheap to
//! batch, and a `Cfg` stays good for the blocks that a pass has not touched.

mod blocks;
mod branches;
mod clone;
mod edges;
mod prune;
mod repair;
mod returns;

pub use blocks::{detach_loop, fuse_blocks, skip_block, skip_cases, skip_selection, split_block, split_edge};
pub use branches::{can_fold_branch, fold_branch, invert_branch, loop_to_switch, wrap_in_switch};
pub use clone::Cloner;
pub use edges::{disconnect, jump, set_merge};
pub use prune::prune;
pub use returns::unify_returns;
