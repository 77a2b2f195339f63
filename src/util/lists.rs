//! A list for each id, all in one allocation.

use super::{Buffer, Id, IdMap};

/// Lists that grow at the front, so each yields its newest item first.
pub struct Lists<K, V> {
    /// One more than the position of the first link; zero for an empty list.
    heads: IdMap<K, u32>,
    links: Buffer<(V, u32)>,
}

impl<K: Id, V: Copy> Lists<K, V> {
    /// Empty lists, with room for `len` ids.
    pub fn new(len: usize) -> Self {
        Self {
            heads: IdMap::new(len),
            links: Buffer::default(),
        }
    }

    /// Adds an item to the front of a list.
    #[inline]
    pub fn push(&mut self, key: K, item: V) {
        self.links.push((item, self.heads.get(key)));
        self.heads.set(key, self.links.len() as u32);
    }

    /// The items of a list, newest first.
    #[inline]
    pub fn iter(&self, key: K) -> impl Iterator<Item = V> + use<'_, K, V> {
        let mut next = self.heads.get(key);
        std::iter::from_fn(move || {
            let item;
            (item, next) = self.links[next.checked_sub(1)? as usize];
            Some(item)
        })
    }
}
