//! Memory that invocations share, with the bookkeeping that finds data races.
//!
//! An optimizer may reorder what no barrier orders, so what a race could change must not be compared. A read that
//! races with an earlier write is undefined, and so is what two racing writes leave.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::barriers::{ClassTimes, MemoryClass};
use crate::fold::eval::{from_f64, to_f64};
use crate::ir::{Kind, Scalar};
use crate::verify::values::Cell;
use crate::verify::world::{PAGE_BYTES, World};

const BYTE: Scalar = Scalar {
    kind: Kind::Int,
    width: 8,
};

#[derive(Default)]
pub struct Memory {
    pages: FxHashMap<u64, Box<[Byte; PAGE_BYTES as usize]>>,
    /// For each subgroup, the time up to which the whole workgroup can read its writes.
    published: Vec<ClassTimes>,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    content: Content,
    /// The format of the scalar that was last stored, if this is its first byte.
    starts: Option<Scalar>,
    is_atomic: bool,
    written: Stamp,
    read: Stamp,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Content {
    #[default]
    Initial,
    Defined(u8),
    /// Part of a NaN, whose bits are up to the device.
    Nan,
    Undefined,
}

/// The range of invocations that have touched a byte with no barrier between them, and when the last one did.
#[derive(Clone, Copy, Default)]
struct Stamp {
    first: u16,
    last: u16,
    time: u32,
}

/// An invocation at some time. Time starts at 1, and advances at each barrier.
#[derive(Clone)]
pub struct Accessor {
    pub invocation: u16,
    pub subgroup: RangeInclusive<u16>,
    pub time: u32,
    pub workgroup_barrier: u32,
    pub subgroup_barrier: u32,
    /// The class of the memory; `None` for outputs, which any barrier covers.
    pub class: Option<MemoryClass>,
    pub released_to_subgroup: ClassTimes,
    pub has_acquired: [bool; 3],
    pub is_atomic: bool,
}

impl Accessor {
    fn races_with(&self, stamp: Stamp) -> bool {
        let is_own = stamp.first == self.invocation && stamp.last == self.invocation;
        let is_in_subgroup = self.subgroup.contains(&stamp.first) && self.subgroup.contains(&stamp.last);
        stamp.time >= self.workgroup_barrier && !is_own && !(is_in_subgroup && stamp.time < self.subgroup_barrier)
    }

    fn races_with_write(&self, byte: &Byte) -> bool {
        self.races_with(byte.written) && !(self.is_atomic && byte.is_atomic)
    }

    fn stamp(&self, old: Stamp) -> Stamp {
        let (first, last) = if self.races_with(old) {
            (old.first, old.last)
        } else {
            (u16::MAX, 0)
        };
        Stamp {
            first: first.min(self.invocation),
            last: last.max(self.invocation),
            time: self.time,
        }
    }
}

impl Memory {
    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// Visits the bytes of a scalar with their positions in it.
    #[inline]
    fn visit(&mut self, address: u64, format: Scalar, mut visit: impl FnMut(usize, &mut Byte)) {
        let (len, mut done) = (usize::from(format.width.div_ceil(8)), 0);
        while done < len {
            let at = address.wrapping_add(done as u64);
            let page = self.pages.entry(at / PAGE_BYTES).or_default();
            for byte in page[(at % PAGE_BYTES) as usize..].iter_mut().take(len - done) {
                visit(done, byte);
                done += 1;
            }
        }
    }

    /// Reads a scalar: as an invocation, or as the host once all have ended.
    pub fn load(&mut self, world: &mut World, by: Option<&Accessor>, address: u64, format: Scalar) -> Cell {
        let (mut bits, mut initial, mut nan, mut is_undefined) = (0, 0, 0, false);
        self.visit(address, format, |at, byte| {
            match byte.content {
                Content::Initial => initial |= 0xff << (at * 8),
                Content::Defined(value) => bits |= u64::from(value) << (at * 8),
                Content::Nan if at == 0 && byte.starts != Some(format) => is_undefined = true,
                Content::Nan => nan |= 0xff << (at * 8),
                Content::Undefined => is_undefined = true,
            }
            if let Some(by) = by {
                is_undefined |= by.races_with_write(byte);
                if !by.is_atomic {
                    byte.read = by.stamp(byte.read);
                }
            }
        });
        match (nan, initial) {
            _ if is_undefined => None,
            (0, 0) => Some(bits & format.mask()),
            (0, _) => Some((bits | world.initial(address, format)? & initial) & format.mask()),
            _ => (nan == format.mask()).then(|| from_f64(format, f64::NAN)),
        }
    }

    /// Reads a scalar that has been written, and leaves it as if it had not.
    pub fn take(&mut self, world: &mut World, address: u64, format: Scalar) -> Cell {
        if self.is_unwritten(address) {
            return None;
        }
        let cell = self.load(world, None, address, format);
        self.visit(address, format, |_, byte| *byte = Byte::default());
        cell
    }

    /// Writes a scalar. Says whether that races with an earlier read, which it is too late to make undefined.
    pub fn store(&mut self, by: &Accessor, address: u64, format: Scalar, cell: Cell) -> bool {
        let content = |at: usize| match cell {
            Some(bits) if format.kind == Kind::Float && to_f64(format, bits).is_nan() => Content::Nan,
            Some(bits) => Content::Defined((bits >> (at * 8)) as u8),
            None => Content::Undefined,
        };
        let mut races_with_read = false;
        self.visit(address, format, |at, byte| {
            // DXC has every invocation write a task payload back as it was, which disturbs no reader.
            let is_as_it_was = byte.content == content(at) || (byte.content == Content::Initial && cell.is_none());
            if by.class.is_none() && !by.is_atomic && is_as_it_was && !by.races_with(byte.written) {
                byte.read = by.stamp(byte.read);
                return;
            }
            races_with_read |= by.races_with(byte.read);
            let is_contested = by.races_with_write(byte) && byte.content != content(at);
            byte.content = if is_contested { Content::Undefined } else { content(at) };
            (byte.starts, byte.is_atomic) = ((at == 0).then_some(format), by.is_atomic);
            byte.written = by.stamp(byte.written);
        });
        races_with_read
    }

    /// Lets the whole workgroup read what a subgroup has written up to these times.
    pub fn publish(&mut self, subgroup: usize, times: ClassTimes) {
        if self.published.len() <= subgroup {
            self.published.resize(subgroup + 1, [0; 3]);
        }
        self.published[subgroup] = times;
    }

    /// Whether a barrier stands between another invocation's write and this read, but none for that class of memory.
    pub fn lacks_memory_barrier(&self, by: &Accessor, address: u64) -> bool {
        let (Some(class), stamp) = (by.class, self.last_write(address)) else {
            return false;
        };
        if stamp.time == 0 || by.races_with(stamp) || (stamp.first..=stamp.last).contains(&by.invocation) {
            return false;
        }
        let class = class as usize;
        let published = self.published.get(usize::from(stamp.last) / by.subgroup.len());
        let mut released = published.map_or(0, |times| times[class]);
        if by.subgroup.contains(&stamp.last) {
            released = released.max(by.released_to_subgroup[class]);
        }
        stamp.time >= released || !by.has_acquired[class]
    }

    pub fn is_unwritten(&self, address: u64) -> bool {
        self.last_write(address).time == 0
    }

    fn last_write(&self, address: u64) -> Stamp {
        let page = self.pages.get(&(address / PAGE_BYTES));
        page.map_or(Stamp::default(), |page| page[(address % PAGE_BYTES) as usize].written)
    }

    /// Whether another invocation of the same subgroup may have written a byte since the last barrier.
    pub fn is_contended(&self, by: &Accessor, address: u64) -> bool {
        let stamp = self.last_write(address);
        by.races_with(stamp) && stamp.last >= *by.subgroup.start()
    }

    /// The address and format of each scalar that has been written, lowest first.
    pub fn written(&self) -> Vec<(u64, Scalar)> {
        let mut written = Vec::new();
        for (&number, page) in &self.pages {
            let mut at = 0;
            while let Some(byte) = page.get(at) {
                let format = byte.starts.unwrap_or(BYTE);
                if byte.content != Content::Initial {
                    written.push((number * PAGE_BYTES + at as u64, format));
                }
                // A scalar that has been partly overwritten is followed by the one that did it.
                let rest = page[at + 1..].iter().take(usize::from(format.width.div_ceil(8)) - 1);
                at += 1 + rest.take_while(|next| next.starts.is_none()).count();
            }
        }
        written.sort_unstable_by_key(|&(address, _)| address);
        written
    }
}
