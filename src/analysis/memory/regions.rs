//! The parts of memory that never overlap.

/// A part of memory that no other overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Function and Private variables.
    Local,
    /// Stage outputs.
    Output,
    /// Workgroup memory and task payloads.
    Workgroup,
    /// Storage buffers, device addresses and images.
    Buffer,
    /// Ray queries.
    Query,
    /// Ray payloads, hit attributes and everything else that can change.
    Other,
    /// Inputs, a mesh shader's payload, push constants, uniform buffers, descriptors, and restrict read-only buffers.
    Constant,
}

impl Region {
    /// The number of regions, for arrays indexed by them.
    pub const COUNT: usize = Region::Constant as usize + 1;
}

/// A set of regions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Regions(u8);

impl Regions {
    /// No region.
    pub const NONE: Self = Self(0);
    /// Every region that can change.
    pub const MUTABLE: Self = Self((1 << Region::Constant as u8) - 1);
    /// The regions that other invocations can change.
    pub const SHARED: Self = Self(Self::MUTABLE.0 & !(1 << Region::Local as u8 | 1 << Region::Query as u8));

    /// The regions in the set, as indices.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..Region::COUNT).filter(move |index| self.0 >> index & 1 != 0)
    }
}

impl From<Region> for Regions {
    fn from(region: Region) -> Self {
        Self(1 << region as u8)
    }
}

impl std::ops::BitOrAssign for Regions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
