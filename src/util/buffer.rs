//! Vectors whose memory outlives them: a thread keeps it for the next pass, and for the next module.

use std::alloc::Layout;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

/// The most buffers of one layout that a thread keeps, and the largest. Together they bound what it holds on to.
const MAX_KEPT: usize = 24;
const MAX_KEPT_BYTES: usize = 1 << 18;

/// A `Vec` that starts with the memory of an earlier one whose items had the same size and alignment.
#[derive(Clone, Debug)]
pub struct Buffer<T>(Vec<T>);

impl<T> Buffer<T> {
    /// An empty buffer with room for at least `len` items. It takes its memory at once, even for none, so it can be
    /// filled as a `Vec`.
    #[inline]
    pub fn with_capacity(len: usize) -> Self {
        let mut buffer = Self::default();
        buffer.make_room(len);
        buffer
    }

    /// Adds an item.
    #[inline]
    pub fn push(&mut self, item: T) {
        if self.0.len() == self.0.capacity() {
            self.grow();
        }
        self.0.push(item);
    }

    #[cold]
    fn grow(&mut self) {
        self.make_room(1);
    }

    /// Makes room for more items.
    #[inline]
    pub fn make_room(&mut self, additional: usize) {
        if self.0.capacity() == 0 {
            self.0 = take();
        }
        if self.0.is_empty() && self.0.capacity() < additional {
            // Growing it would copy all of its old room, and so touch memory that may never be used.
            self.0 = Vec::with_capacity(additional.max(2 * self.0.capacity()));
        }
        self.0.reserve(additional);
    }
}

/// An empty buffer, which takes its memory when it is first pushed to.
impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut buffer = Self::with_capacity(0);
        buffer.extend(items);
        buffer
    }
}

impl<'a, T> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<T> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        if (1..=MAX_KEPT_BYTES).contains(&(self.0.capacity() * size_of::<T>())) {
            keep(std::mem::take(&mut self.0));
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

/// The spare vectors of one layout.
type Shelf<T> = LocalKey<RefCell<Vec<Vec<T>>>>;

/// Declares a shelf for each of some types, which stands for all types of its layout. Other layouts are not kept.
macro_rules! shelves {
    ($($shelf:ident: $item:ty),+) => {
        thread_local! {
            $(static $shelf: RefCell<Vec<Vec<$item>>> = const { RefCell::new(Vec::new()) };)+
        }

        #[inline]
        fn take<T>() -> Vec<T> {
            $(if Layout::new::<T>() == Layout::new::<$item>() {
                return retyped(take_from(&$shelf));
            })+
            Vec::new()
        }

        #[inline]
        fn keep<T>(items: Vec<T>) {
            $(if Layout::new::<T>() == Layout::new::<$item>() {
                return keep_on(&$shelf, retyped(items));
            })+
        }
    };
}

shelves! {
    BYTES: u8,
    WORDS: u32,
    PAIRS: [u32; 2],
    TRIPLES: [u32; 3],
    QUADS: [u32; 4],
    FIVES: [u32; 5],
    SIXES: [u32; 6],
    LONGS: u64,
    LONG_PAIRS: [u64; 2],
    LONG_FIVES: [u64; 5]
}

#[inline(never)]
fn take_from<T>(shelf: &'static Shelf<T>) -> Vec<T> {
    // A thread that is ending has no shelves.
    let spare = shelf.try_with(|shelf| shelf.borrow_mut().pop());
    spare.ok().flatten().unwrap_or_default()
}

#[inline(never)]
fn keep_on<T>(shelf: &'static Shelf<T>, items: Vec<T>) {
    let keep = |shelf: &RefCell<Vec<Vec<T>>>| {
        let mut shelf = shelf.borrow_mut();
        if shelf.len() < MAX_KEPT {
            shelf.push(items);
        }
    };
    shelf.try_with(keep).unwrap_or_default();
}

/// An empty vector in the memory of another. The standard library collects in place when the layouts are the same.
#[inline]
fn retyped<A, B>(mut items: Vec<A>) -> Vec<B> {
    items.clear();
    items.into_iter().map(|_| unreachable!("it is empty")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_goes_on_to_another_type_of_the_same_layout() {
        let first: Buffer<(u32, u32)> = (0..1000).zip(0..).collect();
        let (address, capacity) = (first.as_ptr().addr(), first.capacity());
        drop(first);
        let mut second = Buffer::default();
        second.push([1.0_f32, 2.0]);
        assert_eq!((second.as_ptr().addr(), second.capacity()), (address, capacity));
        assert_eq!(*second, [[1.0, 2.0]]);
    }

    #[test]
    fn a_large_buffer_is_not_kept() {
        drop(Buffer::<u8>::with_capacity(MAX_KEPT_BYTES + 1));
        assert!(Buffer::<u8>::with_capacity(1).capacity() <= MAX_KEPT_BYTES);
    }
}
