//! Value numbering: finds an earlier instruction that gives the same value.
//!
//! An instruction is filed under the newer of its first and last operands. Most values get only one such user, so few
//! instructions are hashed, and the rest are found next to what the walk has just touched.
//!
//! There are no scopes to pop. In a preorder walk, an entry that does not dominate the current block hardly ever
//! will again, so it is simply overwritten when it is found.

use hashbrown::HashTable;

use super::dominance::Dominance;
use super::early_reads::EarlyReads;
use super::memory::Version;
use crate::analysis::Cfg;
use crate::ir::{Block, Effect, Module, Value};
use crate::util::{Id, IdMap, ShortHash, mix};

/// Where an earlier instruction must be for its value to be reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReuseScope {
    /// In any block that dominates this one.
    Dominating,
    /// Also in a construct around this one, where at least the same invocations were active.
    Enclosing,
    /// In this block, where exactly the same invocations were active.
    Block,
}

#[derive(Clone, Copy, Default)]
struct Record {
    home: Option<Block>,
    /// The state of the memory that it read.
    version: Version,
    /// The first instruction that was filed under this value, or a later one that is equal to that.
    first_user: Option<Value>,
}

pub(super) struct Numbering<'a> {
    cfg: &'a Cfg,
    records: IdMap<Value, Record>,
    /// The instructions that found another filed where they belong.
    later_users: HashTable<(ShortHash, Value)>,
    early_reads: EarlyReads,
    /// An equal value was out of scope after a branch had been folded. It may not be once the blocks are tidied.
    pub has_near_miss: bool,
}

impl<'a> Numbering<'a> {
    pub fn new(module: &Module, cfg: &'a Cfg) -> Self {
        let insts: usize = cfg.blocks().iter().map(|&block| module[block].body.len()).sum();
        let (records, later_users) = (IdMap::new(module.value_count()), HashTable::with_capacity(insts / 3));
        Self {
            cfg,
            records,
            later_users,
            early_reads: EarlyReads::default(),
            has_near_miss: false,
        }
    }

    /// Moves the instructions that were reused from a block that did not dominate.
    pub fn finish(self, module: &mut Module) {
        self.early_reads.apply(module);
    }

    #[inline]
    pub fn place(&mut self, inst: Value, block: Block) {
        self.records[inst].home = Some(block);
    }

    /// The block of an instruction that the walk has passed.
    pub fn home(&self, value: Value) -> Option<Block> {
        self.records.get(value).home
    }

    #[inline]
    pub fn version_read(&self, load: Value) -> Version {
        self.records[load].version
    }

    /// Whether a value that the walk has passed, or that is in no block, can be used at the top of `block`.
    pub fn is_available_before(&self, module: &Module, value: Value, block: Block) -> bool {
        match self.home(value) {
            Some(home) => home != block && self.cfg.dominates(home, block),
            None => module.op(value).effect() == Effect::Declaration,
        }
    }

    /// An equal instruction that read the same `version` of memory. If there is none, `inst` is noted for later.
    ///
    /// One whose operands have not been resolved in place may be missed.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        module: &Module,
        dominance: &Dominance,
        inst: Value,
        version: Version,
        scope: ReuseScope,
    ) -> Option<Value> {
        self.records[inst].version = version;
        let newest = self.filing_operand(module, inst);
        if let Some(newest) = newest
            && self.records[newest].first_user.is_none()
        {
            self.records[newest].first_user = Some(inst);
            return None;
        }
        self.compare_with_users(module, dominance, inst, newest, scope)
    }

    /// An instruction that can be used in `block`, and is equal to `wanted`, which is in no block and reads no memory.
    pub fn find(&self, module: &Module, dominance: &Dominance, wanted: Value, block: Block) -> Option<Value> {
        let is_same = |known| module.are_alike(known, wanted);
        let earlier = match self
            .filing_operand(module, wanted)
            .and_then(|it| self.records[it].first_user)
        {
            Some(first) if is_same(first) => first,
            _ => {
                self.later_users
                    .find(hash(module, wanted, 0).widen(), |entry| is_same(entry.1))?
                    .1
            }
        };
        dominance.covers(self.home(earlier)?, block).then_some(earlier)
    }

    #[inline(always)]
    fn filing_operand(&self, module: &Module, inst: Value) -> Option<Value> {
        let operands = module.stored_operands(inst);
        let newest = operands.first().max(operands.last()).copied();
        // Constants that folding has made are newer than the records.
        newest.filter(|value| value.rank() <= self.records.len())
    }

    #[inline(never)]
    fn compare_with_users(
        &mut self,
        module: &Module,
        dominance: &Dominance,
        inst: Value,
        newest: Option<Value>,
        scope: ReuseScope,
    ) -> Option<Value> {
        let Self {
            cfg,
            records,
            later_users,
            early_reads,
            has_near_miss,
        } = self;
        let Record {
            home: here, version, ..
        } = records[inst];
        let is_same = |known: Value| module.are_alike(known, inst) && records[known].version == version;
        let (earlier, slot) = match newest
            .and_then(|newest| records[newest].first_user)
            .filter(|&first| is_same(first))
        {
            Some(first) => (first, None),
            None => {
                let hash = hash(module, inst, version);
                let is_same = |&(other, known): &_| other == hash && is_same(known);
                let entry = later_users.entry(hash.widen(), is_same, |entry| entry.0.widen());
                let (_, slot) = entry.or_insert((hash, inst)).into_mut();
                (Some(*slot).filter(|&known| known != inst)?, Some(slot))
            }
        };
        let (home, here) = (records[earlier].home?, here?);
        if home == here {
            return Some(earlier);
        }
        if dominance.covers(home, here) {
            if is_in_scope(module, cfg, scope, home, here) {
                return Some(earlier);
            }
            *has_near_miss |= module.needs_pruning();
        }
        if let Some(top) = early_reads.raise(module, cfg, earlier, home, here) {
            records[earlier].home = Some(top);
            return Some(earlier);
        }
        match slot {
            Some(slot) => *slot = inst,
            None => records[newest?].first_user = Some(inst),
        }
        None
    }
}

/// `home` is another block than `here`, and dominates it.
fn is_in_scope(module: &Module, cfg: &Cfg, scope: ReuseScope, home: Block, here: Block) -> bool {
    match scope {
        ReuseScope::Dominating => true,
        ReuseScope::Enclosing => cfg
            .construct(home)
            .is_none_or(|header| cfg.contains(module, header, here)),
        ReuseScope::Block => false,
    }
}

#[inline]
fn hash(module: &Module, inst: Value, version: Version) -> ShortHash {
    let op = module.op(inst);
    let head = mix(
        0,
        u64::from(op.opcode()) ^ (module.ty(inst).index() as u64) << 16 ^ u64::from(version) << 32,
    );
    // Any two operands are hashed in sorted order, in case they commute.
    ShortHash::new(match *module.stored_operands(inst) {
        [a, b] => mix(head, (a.min(b).rank() as u64) << 32 | a.max(b).rank() as u64),
        ref operands => operands
            .iter()
            .fold(head, |hash, operand| mix(hash, operand.rank() as u64)),
    })
}
