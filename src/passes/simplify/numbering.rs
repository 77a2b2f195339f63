//! Value numbering: finds an earlier instruction that gives the same value.
//!
//! The table has no scopes to pop. In a preorder walk, an entry that does not dominate the current block never will
//! again, so it is simply overwritten when it is found.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::memory::Version;
use crate::analysis::Cfg;
use crate::ir::{Block, Module, Value};
use crate::util::{Id, IdMap, ShortHash, mix};

/// Where an earlier instruction must be for its value to be reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// In any block that dominates this one.
    Dominating,
    /// Also in a construct around this one, where at least the same invocations were active.
    Enclosing,
    /// In this block, where exactly the same invocations were active.
    Block,
}

struct Known {
    hash: ShortHash,
    value: Value,
    version: Version,
}

pub(super) struct Numbering<'a> {
    cfg: &'a Cfg,
    table: HashTable<Known>,
    homes: IdMap<Value, Option<Block>>,
}

impl<'a> Numbering<'a> {
    pub fn new(module: &Module, cfg: &'a Cfg) -> Self {
        let insts = cfg.blocks().iter().map(|&block| module[block].phis.len() + module[block].body.len()).sum();
        Self { cfg, table: HashTable::with_capacity(insts), homes: IdMap::new(module.value_count()) }
    }

    #[inline]
    pub fn place(&mut self, inst: Value, block: Block) {
        self.homes[inst] = Some(block);
    }

    /// Whether a value that the walk has passed, or that is in no block, can be used at the top of `block`.
    pub fn is_available_before(&self, module: &Module, value: Value, block: Block) -> bool {
        match self.homes.get(value) {
            Some(home) => home != block && self.cfg.dominates(home, block),
            None => module.op(value).effect() == crate::ir::Effect::Declaration,
        }
    }

    /// An equal instruction that read the same `version` of memory. If there is none, `inst` is noted for later.
    ///
    /// One whose operands have not been resolved in place may be missed.
    #[inline]
    pub fn find_or_add(&mut self, module: &Module, inst: Value, version: Version, scope: Scope) -> Option<Value> {
        let hash = hash(module, inst, version);
        let is_same =
            |known: &Known| known.hash == hash && known.version == version && are_equal(module, known.value, inst);
        match self.table.entry(hash.widen(), is_same, |known| known.hash.widen()) {
            Entry::Vacant(vacant) => _ = vacant.insert(Known { hash, value: inst, version }),
            Entry::Occupied(mut occupied) => {
                let earlier = occupied.get().value;
                let (home, here) = (self.homes[earlier]?, self.homes[inst]?);
                let encloses = || self.cfg.construct(home).is_none_or(|header| self.cfg.contains(module, header, here));
                let is_usable = home == here
                    || (scope != Scope::Block
                        && self.cfg.dominates(home, here)
                        && (scope == Scope::Dominating || encloses()));
                if is_usable {
                    return Some(earlier);
                }
                occupied.get_mut().value = inst;
            }
        }
        None
    }
}

#[inline]
fn hash(module: &Module, inst: Value, version: Version) -> ShortHash {
    let op = module.op(inst);
    let head = mix(0, u64::from(op.opcode()) ^ (module.ty(inst).index() as u64) << 16 ^ u64::from(version) << 32);
    // Any two operands are hashed in sorted order, in case they commute.
    ShortHash::new(match *module.stored_operands(inst) {
        [a, b] => mix(head, (a.min(b).rank() as u64) << 32 | a.max(b).rank() as u64),
        ref operands => operands.iter().fold(head, |hash, operand| mix(hash, operand.rank() as u64)),
    })
}

fn are_equal(module: &Module, a: Value, b: Value) -> bool {
    let key = |inst: Value| (module[inst].op, module[inst].ty, module[inst].decorations);
    key(a) == key(b)
        && (module.operands(a).eq(module.operands(b))
            || (module.op(a).is_commutative() && module.operands(a).eq(module.operands(b).rev())))
}
