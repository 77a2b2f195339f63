//! Typed indices. They count from one, so that an optional id is four bytes and a table of them starts as zeroes.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::Buffer;

/// A typed index into an [`IdMap`].
pub trait Id: Copy + Eq {
    /// The id at a zero-based position.
    fn from_index(index: usize) -> Self;
    /// The zero-based position.
    fn index(self) -> usize;
    /// How many ids there are up to and including this one.
    fn rank(self) -> usize;
}

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $name(std::num::NonZeroU32);

        impl $name {
            const fn at(index: u32) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index))
            }
        }

        impl $crate::util::Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::at(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.rank() - 1
            }

            #[inline]
            fn rank(self) -> usize {
                self.0.get() as usize
            }
        }
    };
}
pub(crate) use id_type;

/// A vector indexed by id: an arena, or a side table for one.
#[derive(Clone, Debug)]
pub struct IdMap<K, V> {
    items: Buffer<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self {
            items: Buffer::default(),
            key: PhantomData,
        }
    }
}

impl<K: Id, V> IdMap<K, V> {
    /// A table of `len` default entries.
    pub fn new(len: usize) -> Self
    where
        V: Clone + Default,
    {
        Self::filled(len, V::default())
    }

    /// A table of `len` copies of `value`.
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        let mut items = Buffer::with_capacity(len);
        items.resize(len, value);
        Self {
            items,
            key: PhantomData,
        }
    }

    /// Makes room for more entries.
    pub fn reserve(&mut self, additional: usize) {
        self.items.make_room(additional);
    }

    /// Adds default entries until there are at least `len`.
    pub fn cover(&mut self, len: usize)
    where
        V: Clone + Default,
    {
        if len > self.len() {
            self.reserve(len - self.len());
            self.items.resize(len, V::default());
        }
    }

    /// Drops every entry, and keeps the room.
    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Takes every entry, and keeps the room.
    pub fn drain(&mut self) -> impl Iterator<Item = V> {
        self.items.drain(..)
    }

    /// Adds an entry and returns its id.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        self.items.push(value);
        K::from_index(self.items.len() - 1)
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The entry, or the default for an id made after the table.
    #[inline]
    pub fn get(&self, key: K) -> V
    where
        V: Copy + Default,
    {
        if let Some([.., entry]) = self.items.get(..key.rank()) {
            *entry
        } else {
            V::default()
        }
    }

    /// Sets an entry of a side table, which grows beyond it if it has to.
    #[inline]
    pub fn set(&mut self, key: K, value: V)
    where
        V: Clone + Default,
    {
        match self.items.get_mut(..key.rank()) {
            Some([.., entry]) => *entry = value,
            _ => self.grow_to(key, value),
        }
    }

    #[inline(never)]
    fn grow_to(&mut self, key: K, value: V)
    where
        V: Clone + Default,
    {
        self.cover(key.rank() + key.rank() / 2);
        self[key] = value;
    }

    /// Every id, in order of creation.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.items.len()).map(K::from_index)
    }
}

impl<K, V> FromIterator<V> for IdMap<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(items: I) -> Self {
        Self {
            items: items.into_iter().collect(),
            key: PhantomData,
        }
    }
}

impl<K: Id, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        // The last of a prefix: that checks the id as it is stored, and takes two instructions fewer than an index.
        let Some([.., entry]) = self.items.get(..key.rank()) else {
            too_new()
        };
        entry
    }
}

impl<K: Id, V> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        let Some([.., entry]) = self.items.get_mut(..key.rank()) else {
            too_new()
        };
        entry
    }
}

#[cold]
#[inline(never)]
fn too_new() -> ! {
    panic!("an id is newer than the table that it indexes")
}

/// A set of ids.
#[derive(Clone, Debug)]
pub struct IdSet<K>(IdMap<K, bool>);

impl<K> Default for IdSet<K> {
    fn default() -> Self {
        Self(IdMap::default())
    }
}

impl<K: Id> IdSet<K> {
    /// An empty set with room for `len` ids.
    pub fn new(len: usize) -> Self {
        Self(IdMap::new(len))
    }

    /// Adds an id, and says whether it was new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        let is_new = !self.contains(key);
        if is_new {
            self.0.set(key, true);
        }
        is_new
    }

    /// Whether the id is in the set.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.0.get(key)
    }
}

impl<K: Id> Extend<K> for IdSet<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        for key in keys {
            self.0.set(key, true);
        }
    }
}

impl<K: Id> FromIterator<K> for IdSet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Self::default();
        set.extend(keys);
        set
    }
}
