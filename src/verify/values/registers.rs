//! The storage of a subgroup. Shaders do not recurse, so every value and local variable has a fixed place.

use super::Slot;
use crate::fold::eval::to_f64;
use crate::ir::{Kind, Scalar};

/// The bits of a scalar, a pointer or a handle; `None` if it is undefined.
pub type Cell = Option<u64>;

/// A set of the lanes of a subgroup. Iterating gives the lowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask(pub u128);

impl Mask {
    /// The lanes below `count`.
    pub fn below(count: usize) -> Self {
        Self(1u128.checked_shl(count as u32).map_or(u128::MAX, |bit| bit - 1))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, lane: usize) -> bool {
        lane < 128 && self.0 >> lane & 1 == 1
    }

    pub fn insert(&mut self, lane: usize) {
        self.0 |= 1 << lane;
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Iterator for Mask {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let lane = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lane as usize)
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        Self(lanes.into_iter().fold(0, |mask, lane| mask | 1 << lane))
    }
}

/// Where the scalars of a value are.
#[derive(Clone, Copy, Debug)]
pub struct Reg {
    pub start: u32,
    pub len: u32,
    /// The format of the components of a scalar, vector or matrix.
    pub format: Scalar,
    /// The length of a vector, or of a matrix's columns; zero for a type that is not made of numbers.
    pub rows: u8,
}

impl Default for Reg {
    fn default() -> Self {
        Self {
            start: 0,
            len: 0,
            format: Scalar {
                kind: Kind::Int,
                width: 64,
            },
            rows: 0,
        }
    }
}

impl Reg {
    /// The position of each scalar.
    pub fn indices(self) -> std::ops::Range<usize> {
        0..self.len as usize
    }

    /// At most `len` of the scalars, from `first` on.
    pub fn part(self, first: u64, len: u64) -> Self {
        let first = first.min(self.len.into()) as u32;
        Self {
            start: self.start + first,
            len: len.min((self.len - first).into()) as u32,
            ..self
        }
    }
}

/// The cells of every lane.
#[derive(Default)]
pub struct Registers {
    cells: Vec<Slot>,
    lanes: usize,
}

impl Registers {
    /// Gives each lane a copy of the cells of `template`, which has one lane.
    pub fn reset(&mut self, template: &Self, lanes: usize) {
        self.lanes = lanes;
        if lanes == 1 {
            return self.cells.clone_from(&template.cells);
        }
        self.cells.clear();
        self.cells.reserve(template.cells.len() * lanes);
        for run in template.cells.chunk_by(Slot::eq) {
            self.cells.resize(self.cells.len() + run.len() * lanes, run[0]);
        }
    }

    /// One lane with no cells yet.
    pub fn single() -> Self {
        Self {
            cells: Vec::new(),
            lanes: 1,
        }
    }

    /// Adds undefined cells to each lane.
    pub fn grow(&mut self, len: u32) {
        self.cells
            .resize(self.cells.len() + len as usize * self.lanes, Slot::UNDEFINED);
    }

    /// All the cells of a lane.
    pub fn all(&self) -> Reg {
        Reg {
            len: (self.cells.len() / self.lanes) as u32,
            ..Reg::default()
        }
    }

    #[inline]
    pub fn slot(&self, lane: usize, reg: Reg, index: usize) -> Slot {
        if index < reg.len as usize {
            self.cells[(reg.start as usize + index) * self.lanes + lane]
        } else {
            Slot::UNDEFINED
        }
    }

    #[inline]
    pub fn set_slot(&mut self, lane: usize, reg: Reg, index: usize, slot: Slot) {
        if index < reg.len as usize {
            self.cells[(reg.start as usize + index) * self.lanes + lane] = slot;
        }
    }

    #[inline]
    pub fn get(&self, lane: usize, reg: Reg, index: usize) -> Cell {
        self.slot(lane, reg, index).cell()
    }

    #[inline]
    pub fn set(&mut self, lane: usize, reg: Reg, index: usize, cell: Cell) {
        self.set_slot(lane, reg, index, cell.into());
    }

    /// Copies a value in some lanes. What `from` lacks becomes undefined.
    #[inline]
    pub fn copy(&mut self, mask: Mask, from: Reg, to: Reg) {
        if mask == Mask::below(self.lanes) && from.len >= to.len {
            let [from, to, len] = [from.start, to.start, to.len].map(|cells| cells as usize * self.lanes);
            return self.cells.copy_within(from..from + len, to);
        }
        for lane in mask {
            self.copy_in_lane(lane, from, to);
        }
    }

    /// Makes several copies, each of what was there before the first. They go by way of spare cells at the end.
    pub fn copy_at_once(&mut self, mask: Mask, copies: &[[Reg; 2]]) {
        let end = self.all().len;
        let mut start = end;
        for &[from, to] in copies {
            self.grow(to.len);
            self.copy(mask, from, Reg { start, ..to });
            start += to.len;
        }
        for &[_, to] in copies.iter().rev() {
            start -= to.len;
            self.copy(mask, Reg { start, ..to }, to);
        }
        self.cells.truncate(end as usize * self.lanes);
    }

    #[inline]
    pub fn copy_in_lane(&mut self, lane: usize, from: Reg, to: Reg) {
        for index in to.indices() {
            self.set_slot(lane, to, index, self.slot(lane, from, index));
        }
    }

    #[inline]
    pub fn lane(&mut self, index: usize) -> Lane<'_> {
        Lane { registers: self, index }
    }
}

/// The cells of one lane.
pub struct Lane<'a> {
    registers: &'a mut Registers,
    pub index: usize,
}

impl Lane<'_> {
    #[inline]
    pub fn get(&self, reg: Reg, index: usize) -> Cell {
        self.registers.get(self.index, reg, index)
    }

    pub fn is_poison(&self, reg: Reg, index: usize) -> bool {
        self.registers.slot(self.index, reg, index) == Slot::POISON
    }

    /// A scalar of another lane, which the caller knows to exist.
    #[inline]
    pub fn get_from(&self, lane: usize, reg: Reg, index: usize) -> Cell {
        self.registers.get(lane, reg, index)
    }

    /// A component of a vector, or a scalar that stands for all components.
    #[inline]
    pub fn component(&self, reg: Reg, index: usize) -> Cell {
        self.get(reg, if reg.len == 1 { 0 } else { index })
    }

    #[inline]
    pub fn float(&self, reg: Reg, index: usize) -> Option<f64> {
        Some(to_f64(reg.format, self.component(reg, index)?))
    }

    #[inline]
    pub fn signed(&self, reg: Reg, index: usize) -> Option<i64> {
        Some(reg.format.sign_extend(self.component(reg, index)?))
    }

    #[inline]
    pub fn set(&mut self, reg: Reg, index: usize, cell: Cell) {
        self.registers.set(self.index, reg, index, cell);
    }

    /// Sets each scalar of a register.
    #[inline]
    pub fn fill(&mut self, reg: Reg, mut scalar: impl FnMut(&Self, usize) -> Cell) {
        for index in reg.indices() {
            let cell = scalar(self, index);
            self.set(reg, index, cell);
        }
    }
}
