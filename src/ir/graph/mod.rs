//! The only code that writes edges, merges and entries.
//!
//! Each primitive keeps predecessors and phis in step with successors, and counts as an edit, by which a `Cfg` knows
//! that it is out of date. Blocks that it cuts off stay behind until [`prune`] runs, so edits are cheap to batch.

mod blocks;
mod clone;
mod edges;
mod gather;
mod prune;

pub use blocks::{detach_loop, fuse_blocks, skip_block, skip_cases, skip_selection, split_block, split_edge};
pub use clone::Cloner;
pub use edges::{add_branches, add_edge, disconnect, invert_branch, jump, set_ending, set_entry, set_merge};
pub use gather::{LooseEdges, add_phi_like, only_value, supply_phis};
pub use prune::prune;
