//! Hands the memory of a finished module to the next one on the same thread.

use std::cell::RefCell;

use super::{Block, Module, Value};

/// The most values in a module whose memory is kept. That bounds it to a few megabytes.
const MAX_KEPT_VALUES: usize = 1 << 16;

/// The stages of a pipeline are in memory together.
const MAX_SPARES: usize = 5;

/// The room in a list that is kept. Lists are handed out at random, so larger ones would mostly be wasted.
const LIST_CAPACITY: usize = 14;

thread_local! {
    static SPARES: RefCell<Vec<Module>> = const { RefCell::new(Vec::new()) };
}

impl Module {
    /// A module with nothing at all in it.
    pub(super) fn from_spare_parts() -> Self {
        // A thread that is ending has none.
        SPARES
            .try_with(|spares| spares.borrow_mut().pop())
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// Drops the module, but for the memory of its arenas.
    pub fn recycle(mut self) {
        if self.value_count() > MAX_KEPT_VALUES {
            return;
        }
        self.spare_lists.truncate(MAX_KEPT_VALUES / LIST_CAPACITY);
        let mut blocks = std::mem::take(&mut self.blocks);
        for block in blocks.drain() {
            self.recycle_list(block.phis);
            self.recycle_list(block.body);
        }
        self.values.clear();
        self.types.clear();
        self.functions.clear();
        self.interned.clear();
        self.decorations.clear();
        self.names.clear();
        let spare = Self {
            roots: emptied(self.roots),
            live_functions: emptied(self.live_functions),
            pool: emptied(self.pool),
            numbers: emptied(self.numbers),
            values: self.values,
            types: self.types,
            blocks,
            functions: self.functions,
            interned: self.interned,
            decorations: self.decorations,
            names: self.names,
            spare_body: self.spare_body,
            spare_lists: self.spare_lists,
            ..Self::default()
        };
        let keep = |spares: &RefCell<Vec<Module>>| {
            let mut spares = spares.borrow_mut();
            if spares.len() < MAX_SPARES {
                spares.push(spare);
            }
        };
        SPARES.try_with(keep).unwrap_or_default();
    }

    /// A list of instructions, for the phis or the body of a block.
    #[inline]
    pub fn new_list(&mut self, insts: &[Value]) -> Vec<Value> {
        if insts.is_empty() || insts.len() > LIST_CAPACITY {
            return insts.to_vec();
        }
        let mut list = self.empty_list();
        list.extend_from_slice(insts);
        list
    }

    /// A list with room for a few instructions.
    #[inline]
    pub(super) fn empty_list(&mut self) -> Vec<Value> {
        let spare = self.spare_lists.pop();
        spare.unwrap_or_else(|| Vec::with_capacity(LIST_CAPACITY))
    }

    /// Drops a list of instructions, but for its memory.
    #[inline]
    pub fn recycle_list(&mut self, list: Vec<Value>) {
        if list.capacity() == LIST_CAPACITY {
            self.spare_lists.push(emptied(list));
        }
    }

    /// Adds a phi to a block.
    #[inline]
    pub fn add_phi(&mut self, block: Block, phi: Value) {
        if self[block].phis.capacity() == 0 {
            self[block].phis = self.empty_list();
        }
        self[block].phis.push(phi);
    }
}

fn emptied<T>(mut list: Vec<T>) -> Vec<T> {
    list.clear();
    list
}
