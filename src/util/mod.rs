//! Dense ids, the tables that they index, and the memory of those.

mod buffer;
mod disjoint_sets;
mod hash;
mod ids;
mod lists;

pub use buffer::Buffer;
pub use disjoint_sets::DisjointSets;
pub use hash::{ShortHash, mix};
pub(crate) use ids::id_type;
pub use ids::{Id, IdMap, IdSet};
pub use lists::Lists;

/// Whether a pass or an edit changed anything.
pub type Changed = bool;
