//! Hashes for tables whose keys are in the arenas.

/// Mixes one more word into a hash. The high bits mix best.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    const ODD_MULTIPLIER: u64 = 0xf135_7aea_2e62_a9c5;
    (hash.rotate_left(26) ^ word).wrapping_mul(ODD_MULTIPLIER)
}

/// The best half of a hash made by [`mix`]. An entry keeps it, so that a table grows without reading its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ShortHash(u32);

impl ShortHash {
    /// Finishes a hash.
    #[inline]
    pub fn new(hash: u64) -> Self {
        Self((mix(hash, hash >> 32) >> 32) as u32)
    }

    /// Spreads it over the high and low bits, both of which a table reads.
    #[inline]
    pub fn widen(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}
