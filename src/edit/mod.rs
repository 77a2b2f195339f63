//! The changes that several passes share: the graph's own primitives, and edits that need an analysis to stay legal.

mod branches;
mod breaks;
mod conform;
mod gradients;
mod repair;
mod returns;
mod retype;
mod switches;

pub use branches::{can_fold_branch, fold_branch, loop_to_switch, wrap_in_switch};
pub use breaks::{Switches, remove_default_switches};
pub use conform::{Likeness, conform_types};
pub use gradients::make_gradients_explicit;
pub use returns::unify_returns;
pub use retype::{follow_base_class, retype, update_signature};
pub use switches::{MAX_CASES, replace_by_switch};

pub use crate::ir::graph::*;
