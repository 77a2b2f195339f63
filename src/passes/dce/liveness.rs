//! Marks what is needed, starting from the instructions that have an effect.
//!
//! A live instruction needs its operands and the construct that it is in. A live construct needs its own branches and
//! every break and continue that leads to it. A write to a local, Private or Workgroup variable is needed only if
//! something else uses that.

use spirv::MemoryAccess;

use super::demand::{self, ALL, Members};
use crate::analysis::{Cfg, Role, memory};
use crate::ir::{Block, Effect, Merge, Module, Op, Traits, Value};
use crate::util::{IdMap, IdSet, Lists};

pub(super) struct Liveness {
    members: IdMap<Value, Members>,
    constructs: IdSet<Block>,
}

impl Liveness {
    pub fn find(module: &Module, cfg: &Cfg) -> Self {
        let mut marker = Marker {
            module,
            cfg,
            live: Self { members: IdMap::new(module.value_count()), constructs: IdSet::new(module.block_count()) },
            homes: IdMap::new(module.value_count()),
            has_live_code: IdMap::new(module.block_count()),
            writes: Lists::new(0),
            branches: Lists::new(module.block_count()),
            pending: Vec::with_capacity(64),
        };
        cfg.blocks().iter().for_each(|&block| marker.scan(block));
        while let Some(value) = marker.pending.pop() {
            marker.visit(value);
        }
        marker.live
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.members[value] != 0
    }

    /// The members of a value that are needed; none if it is dead.
    #[inline]
    pub fn members(&self, value: Value) -> Members {
        self.members[value]
    }

    pub fn is_construct_live(&self, header: Block) -> bool {
        self.constructs.contains(header)
    }
}

struct Marker<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    live: Liveness,
    homes: IdMap<Value, Option<Block>>,
    has_live_code: IdMap<Block, bool>,
    /// The writes to each such variable.
    writes: Lists<Value, Value>,
    /// For each header, the terminators that its construct needs.
    branches: Lists<Block, Value>,
    pending: Vec<Value>,
}

impl Marker<'_> {
    fn scan(&mut self, block: Block) {
        let (module, cfg) = (self.module, self.cfg);
        let data = &module[block];
        data.phis.iter().for_each(|&phi| self.homes[phi] = Some(block));
        for &inst in &data.body {
            self.homes[inst] = Some(block);
            if memory::has_effect(module, inst) {
                match written_variable(module, inst) {
                    Some(variable) => self.writes.push(variable, inst),
                    None => self.mark(inst, ALL),
                }
            }
        }
        self.homes[data.terminator] = Some(block);
        let owner = if data.merge == Merge::None { cfg.parent(block) } else { Some(block) };
        let never_ends = data.merge.is_loop() && data.merge.block().is_some_and(|merge| !cfg.is_reachable(merge));
        match owner {
            _ if !cfg.is_reachable(block) => {}
            Some(header) if !data.succs.is_empty() && !never_ends => {
                if module.ending(block) != Op::Branch {
                    self.branches.push(header, data.terminator);
                }
                for &succ in &data.succs {
                    if let Role::MergeOf(outer) | Role::ContinueOf(outer) = cfg.role(succ)
                        && outer != header
                    {
                        self.branches.push(outer, data.terminator);
                    }
                }
            }
            _ => self.mark(data.terminator, ALL),
        }
    }

    #[inline]
    fn mark(&mut self, value: Value, members: Members) {
        let known = &mut self.live.members[value];
        if members & !*known != 0 {
            *known |= members;
            self.pending.push(value);
        }
    }

    #[inline]
    fn visit(&mut self, value: Value) {
        let module = self.module;
        let Some(block) = self.homes[value] else {
            for write in self.writes.iter(value) {
                self.live.members[write] = ALL;
                self.pending.push(write);
            }
            // With variable pointers, a variable can start out pointing to another.
            module.initializer(value).into_iter().for_each(|first| self.mark(first, ALL));
            return;
        };
        demand::for_each_operand(module, value, self.live.members[value], |operand, members| {
            self.mark(operand, members)
        });
        match module.op(value).effect() {
            // Which way control came decides the value.
            Effect::Phi => module[block].preds.iter().for_each(|&pred| self.mark(module[pred].terminator, ALL)),
            Effect::Terminator if module[block].merge != Merge::None => self.mark_construct(Some(block)),
            _ => {}
        }
        if !std::mem::replace(&mut self.has_live_code[block], true) {
            self.mark_construct(self.cfg.construct(block));
        }
    }

    fn mark_construct(&mut self, mut header: Option<Block>) {
        while let Some(inner) = header.filter(|&header| self.live.constructs.insert(header)) {
            for branch in self.branches.iter(inner) {
                if std::mem::replace(&mut self.live.members[branch], ALL) == 0 {
                    self.pending.push(branch);
                }
            }
            header = self.cfg.parent(inner);
        }
    }
}

/// The variable that an instruction changes, if that is its only effect and nothing outside the module can see it.
#[inline]
fn written_variable(module: &Module, inst: Value) -> Option<Value> {
    let is_write = matches!(module.op(inst).effect(), Effect::Store | Effect::QueryUpdate);
    let variable = is_write.then(|| memory::internal_root(module, module.operand(inst, 0))).flatten()?;
    // Making a write available to other invocations is no effect if none of them reads it.
    let mask = module.optional_operand(inst, 2).filter(|_| module.op(inst) == Op::Store);
    let is_volatile = mask.is_some_and(|mask| module.literal_value(mask) & MemoryAccess::VOLATILE.bits() != 0);
    (!is_volatile && !module.traits(variable).contains(Traits::UNSTABLE)).then_some(variable)
}
