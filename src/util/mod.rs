//! Dense ids and the tables that they index.

mod ids;
mod lists;

pub(crate) use ids::id_type;
pub use ids::{Id, IdMap, IdSet};
pub use lists::Lists;

/// Whether a pass or an edit changed anything.
pub type Changed = bool;

/// Mixes one more word into a hash. The high bits, which hash tables read first, mix best.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    const ODD_MULTIPLIER: u64 = 0xf135_7aea_2e62_a9c5;
    (hash.rotate_left(26) ^ word).wrapping_mul(ODD_MULTIPLIER)
}

/// Finishes a hash made by [`mix`], so that its low bits are as good as its high ones.
#[inline]
pub fn finish_hash(hash: u64) -> u64 {
    hash.rotate_left(26)
}
