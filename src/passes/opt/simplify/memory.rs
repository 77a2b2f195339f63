//! Tracks the state of each region of memory through the walk, so that loads can be reused and forwarded.
//!
//! A region's state is a version, which each write replaces. The version made by a plain store remembers that store and
//! the version before it, so a load can look back past stores that cannot have touched it.

use crate::analysis::Cfg;
use crate::analysis::memory::{Region, Regions, access, are_disjoint, writes};
use crate::ir::{Block, Module, Op, Value};
use crate::util::{Buffer, IdMap};

/// How many stores a load looks back through, which keeps it constant-time.
const MAX_LOOK_BACK: usize = 12;

/// A state of one region.
pub(super) type Version = u32;

type Versions = [Version; Region::COUNT];

/// What is known of the memory behind a pointer.
pub(super) enum Contents {
    /// This value was stored through it.
    Stored(Value),
    /// This value was stored through the base of its access chain, making this version.
    PartOf(Value, Version),
    /// It has not changed since this version.
    Since(Version),
}

pub(super) struct MemoryState {
    now: Versions,
    at_end: IdMap<Block, Versions>,
    /// What each loop writes, by its header.
    loop_writes: IdMap<Block, Regions>,
    /// For each version, the store that made it and the version before, if that is how it came about.
    history: Buffer<Option<(Value, Version)>>,
}

impl MemoryState {
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let mut loop_writes: IdMap<Block, Regions> = IdMap::new(module.block_count());
        for &block in cfg.blocks().iter().rev() {
            let Some(header) = cfg.innermost_loop(block) else {
                continue;
            };
            let mut written = Regions::NONE;
            for &inst in &module[block].body {
                written |= writes(module, inst);
            }
            loop_writes[header] |= written;
            if let Some(outer) = cfg.outer_loop(block).filter(|_| header == block) {
                let inner = loop_writes[header];
                loop_writes[outer] |= inner;
            }
        }
        let mut history = Buffer::default();
        history.push(None);
        Self {
            now: Versions::default(),
            at_end: IdMap::new(module.block_count()),
            loop_writes,
            history,
        }
    }

    fn fresh(&mut self, origin: Option<(Value, Version)>) -> Version {
        self.history.push(origin);
        self.history.len() as Version - 1
    }

    #[inline]
    pub fn enter(&mut self, module: &Module, cfg: &Cfg, block: Block) {
        let mut forward = module[block]
            .preds()
            .iter()
            .filter(|&&pred| !cfg.is_back_edge(pred, block));
        self.now = forward.next().map_or(Versions::default(), |&pred| self.at_end[pred]);
        let joined = self.history.len() as Version;
        for &pred in forward {
            for (version, other) in self.now.iter_mut().zip(self.at_end[pred]) {
                *version = if *version == other { other } else { joined };
            }
        }
        if module[block].preds().len() > 1 {
            self.fresh(None);
            self.clobber(self.loop_writes[block]);
        }
    }

    #[inline]
    pub fn leave(&mut self, block: Block) {
        self.at_end[block] = self.now;
    }

    #[inline]
    pub fn version(&self, region: Region) -> Version {
        self.now[region as usize]
    }

    #[inline]
    pub fn clobber(&mut self, regions: Regions) {
        if regions != Regions::NONE {
            let fresh = self.fresh(None);
            for index in regions.indices() {
                self.now[index] = fresh;
            }
        }
    }

    /// What a load through a pointer would give.
    #[inline]
    pub fn look_up(&self, module: &Module, region: Region, pointer: Value) -> Contents {
        let mut version = self.version(region);
        for _ in 0..MAX_LOOK_BACK {
            let Some((store, before)) = self.history[version as usize] else {
                break;
            };
            let [target, value] = module.args(store);
            // A store to a buffer is dropped if it is out of bounds or made by a helper, so it is not forwarded.
            if target == pointer && region != Region::Buffer {
                return Contents::Stored(value);
            }
            let is_part = module
                .as_chain(pointer)
                .is_some_and(|chain| chain.base() == target && chain.indices().len() > 0);
            if is_part && region != Region::Buffer {
                return Contents::PartOf(value, version);
            }
            if !are_disjoint(module, target, pointer) {
                break;
            }
            version = before;
        }
        Contents::Since(version)
    }

    /// Notes a store, and says whether it is needed. `version_read` gives the version that an earlier load saw.
    pub fn store(&mut self, module: &Module, store: Value, version_read: impl Fn(Value) -> Version) -> bool {
        let access = access(module, store);
        if !access.is_plain || access.region == Region::Constant {
            self.clobber(writes(module, store));
            return true;
        }
        let [pointer, value] = module.args(store);
        let is_there_already = || match self.look_up(module, Region::Local, pointer) {
            Contents::Stored(stored) => stored == value,
            Contents::PartOf(_, version) | Contents::Since(version) => {
                is_plain_load_of(module, value, pointer) && version_read(value) == version
            }
        };
        if access.region == Region::Local && (module.op(value) == Op::Undef || is_there_already()) {
            return false;
        }
        self.now[access.region as usize] = self.fresh(Some((store, self.version(access.region))));
        true
    }
}

fn is_plain_load_of(module: &Module, value: Value, pointer: Value) -> bool {
    module.op(value) == Op::Load && module.operand(value, 0) == pointer && access(module, value).is_plain
}
