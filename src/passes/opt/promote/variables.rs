//! Finds the variables that can be promoted, and where each is assigned.

use rustc_hash::FxHashSet;

use crate::analysis::accesses::{TrackedPointers, Use, UseKind};
use crate::analysis::{Cfg, memory};
use crate::ir::{Block, Module, Operands, Shape, Traits, Type, Value};
use crate::util::{IdMap, Lists, id_type};

/// The most scalars and vectors in a value that is updated by inserts. Each insert is a copy to a simple driver.
const MAX_INSERTED_LEAVES: usize = 16;
/// The most links in a chain of pointers, each of which every access walks again.
const MAX_CHAIN_LINKS: u8 = 16;

id_type! {
    /// A variable that may be promoted.
    Slot
}

struct Local {
    value: Value,
    ty: Type,
    is_promoted: bool,
    /// The first access in dominator-tree preorder, once there is one.
    first_block: Option<Block>,
    /// Whether that access is a store of the whole, and dominates all the others.
    starts_with_store: bool,
    /// The latest block that can see a value from another, that has a store of the whole, and that has any store.
    last_exposed: Option<Block>,
    last_replaced: Option<Block>,
    last_stored: Option<Block>,
}

pub(super) struct Variables {
    all: IdMap<Slot, Local>,
    /// The variable that each pointer leads into, and through how many links.
    of_pointer: TrackedPointers<(Slot, u8)>,
    stores: Lists<Slot, Block>,
    /// The blocks that can see a value from another block, and those that replace the whole value.
    exposed: Lists<Slot, Block>,
    replacements: Lists<Slot, Block>,
    declarations: Lists<Slot, Value>,
    declared: FxHashSet<(Operands, Option<Value>)>,
}

impl Variables {
    /// `None` if there are no candidates.
    pub fn find(module: &Module, cfg: &Cfg) -> Option<Self> {
        let mut all: IdMap<Slot, Local> = IdMap::default();
        all.reserve(cfg.functions().map(|(func, _)| module[func].variables.len()).sum());
        for &value in cfg.functions().flat_map(|(func, _)| &module[func].variables) {
            if let Some(ty) = module.pointee(value)
                && module.shape(module.strip_arrays(ty)) != Shape::RayQuery
                && !module.traits(value).contains(Traits::UNSTABLE)
            {
                all.push(Local {
                    value,
                    ty,
                    is_promoted: true,
                    first_block: None,
                    starts_with_store: false,
                    last_exposed: None,
                    last_replaced: None,
                    last_stored: None,
                });
            }
        }
        if all.len() == 0 {
            return None;
        }
        let mut of_pointer = TrackedPointers::new(module);
        for slot in all.ids() {
            of_pointer.track(module, all[slot].value, (slot, 0));
        }
        let mut variables = Self {
            stores: Lists::new(all.len()),
            exposed: Lists::new(all.len()),
            replacements: Lists::new(all.len()),
            declarations: Lists::new(0),
            declared: FxHashSet::default(),
            of_pointer: TrackedPointers::default(),
            all,
        };
        of_pointer.walk(module, cfg, cfg.preorder(), |found, (slot, links)| {
            variables.note_use(module, cfg, found, slot, links)
        });
        Some(Self {
            of_pointer,
            ..variables
        })
    }

    /// Gives the variable and the links of the result, for a pointer that is derived.
    #[inline(always)]
    fn note_use(&mut self, module: &Module, cfg: &Cfg, found: Use, slot: Slot, links: u8) -> Option<(Slot, u8)> {
        match found.kind {
            UseKind::Load => self.note_access(cfg, slot, found.block, false),
            UseKind::Store => self.note_store(module, cfg, slot, found.block, links == 0),
            UseKind::Chain | UseKind::Copy
                if links < MAX_CHAIN_LINKS && memory::has_known_indices(module, found.inst) =>
            {
                return Some((slot, links + 1));
            }
            UseKind::Declare if links == 0 && self.declared.insert(module.declaration_key(found.inst)) => {
                self.declarations.push(slot, found.inst);
            }
            UseKind::Declare => {}
            _ => self.keep_in_memory(slot),
        }
        None
    }

    #[inline(always)]
    fn note_access(&mut self, cfg: &Cfg, slot: Slot, block: Block, replaces_all: bool) {
        let variable = &mut self.all[slot];
        match variable.first_block {
            None => (variable.first_block, variable.starts_with_store) = (Some(block), replaces_all),
            Some(first) => variable.starts_with_store &= first == block || cfg.dominates(first, block),
        }
        if variable.last_replaced == Some(block) {
            return;
        }
        if replaces_all {
            variable.last_replaced = Some(block);
            self.replacements.push(slot, block);
        } else if variable.last_exposed.replace(block) != Some(block) {
            self.exposed.push(slot, block);
        }
    }

    #[inline(always)]
    fn note_store(&mut self, module: &Module, cfg: &Cfg, slot: Slot, block: Block, replaces_all: bool) {
        self.note_access(cfg, slot, block, replaces_all);
        if self.all[slot].last_stored.replace(block) != Some(block) {
            self.stores.push(slot, block);
        }
        let ty = self.ty(slot);
        if !replaces_all && (module.leaf_count(ty) > MAX_INSERTED_LEAVES || !module.is_plain_data(ty)) {
            self.keep_in_memory(slot);
        }
    }

    pub fn keep_in_memory(&mut self, slot: Slot) {
        self.all[slot].is_promoted = false;
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        self.all.ids()
    }

    pub fn is_promoted(&self, slot: Slot) -> bool {
        self.all[slot].is_promoted
    }

    #[inline]
    pub fn promoted_slot(&self, pointer: Value) -> Option<Slot> {
        self.of_pointer
            .get(pointer)
            .map(|(slot, _)| slot)
            .filter(|&slot| self.is_promoted(slot))
    }

    pub fn variable(&self, slot: Slot) -> Value {
        self.all[slot].value
    }

    pub fn ty(&self, slot: Slot) -> Type {
        self.all[slot].ty
    }

    pub fn may_need_phis(&self, slot: Slot) -> bool {
        self.all[slot].is_promoted && self.all[slot].last_exposed.is_some()
    }

    /// A block on entry to which the variable is dead and that dominates all its accesses, so no phi is needed above.
    pub fn scope(&self, slot: Slot) -> Option<Block> {
        self.all[slot].first_block.filter(|_| self.all[slot].starts_with_store)
    }

    /// Whether some load may come before any store.
    pub fn may_be_undefined(&self, module: &Module, slot: Slot) -> bool {
        self.all[slot].last_exposed.is_some()
            && self.scope(slot).is_none()
            && module.initializer(self.variable(slot)).is_none()
    }

    pub fn storing_blocks(&self, slot: Slot) -> impl Iterator<Item = Block> {
        self.stores.iter(slot)
    }

    /// The blocks that can see a value from another block.
    pub fn exposed_blocks(&self, slot: Slot) -> impl Iterator<Item = Block> {
        self.exposed.iter(slot)
    }

    /// The blocks with a store of the whole.
    pub fn replacing_blocks(&self, slot: Slot) -> impl Iterator<Item = Block> {
        self.replacements.iter(slot)
    }

    /// The `DebugDeclare` instructions of a variable.
    pub fn declarations(&self, slot: Slot) -> impl Iterator<Item = Value> {
        self.declarations.iter(slot)
    }
}
