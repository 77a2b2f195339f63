//! Marks what is needed, starting from the instructions that have an effect.
//!
//! A live instruction needs its operands and the construct that it is in. A live construct needs its own branches and
//! every break and continue that leads to it. A write to a local, Private or Workgroup variable is needed only if
//! something else uses that.
//!
//! One sweep from the last instruction to the first meets most users before what they use. Whatever turns out to be
//! needed after the sweep has passed it goes on a work list.

pub mod demand;

use spirv::MemoryAccess;

use crate::analysis::components::{ALL, Members};
use crate::analysis::{Cfg, Role, memory};
use crate::ir::{Block, Effect, Merge, Module, Op, Traits, Value};
use crate::util::{Buffer, IdMap, IdSet, Lists};

/// The values, members and constructs that something observable depends on.
pub struct Liveness {
    values: IdMap<Value, Mark>,
    constructs: IdSet<Block>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    members: Members,
    /// The block of an instruction that the sweep has passed, or of a write that waits for this variable.
    passed_in: Option<Block>,
}

impl Liveness {
    /// Marks all that is needed in the functions of `cfg`.
    pub fn find(module: &Module, cfg: &Cfg) -> Self {
        let mut marker = Marker {
            module,
            cfg,
            live: Self {
                values: IdMap::new(module.value_count()),
                constructs: IdSet::new(module.block_count()),
            },
            writes: Lists::new(0),
            written: Buffer::default(),
            branches: Lists::new(module.block_count()),
            pending: Buffer::with_capacity(0),
        };
        for &block in cfg.blocks().iter().rev() {
            marker.sweep(module, block);
        }
        marker.catch_up();
        // With variable pointers, a variable can be read through another that starts out pointing to it.
        if !marker.written.iter().all(|&variable| marker.live.is_live(variable)) && module.has_pointer_to_pointer() {
            for first in module.all_values().filter_map(|value| module.initializer(value)) {
                marker.mark(first, ALL);
            }
            marker.catch_up();
        }
        marker.live
    }

    /// Whether any of a value is needed.
    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.members(value) != 0
    }

    /// The members of a value that are needed; none if it is dead.
    #[inline]
    pub fn members(&self, value: Value) -> Members {
        self.values[value].members
    }

    /// Whether anything in a construct, or the way through it, is needed.
    pub fn is_construct_live(&self, header: Block) -> bool {
        self.constructs.contains(header)
    }
}

struct Marker<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    live: Liveness,
    /// The writes that wait for their variable to be needed, and those variables.
    writes: Lists<Value, Value>,
    written: Buffer<Value>,
    /// For each header, the terminators that wait for its construct to be needed.
    branches: Lists<Block, Value>,
    pending: Buffer<Value>,
}

impl Marker<'_> {
    /// The module is a parameter so that the compiler knows that nothing here changes it.
    #[inline(never)]
    fn sweep(&mut self, module: &Module, block: Block) {
        let data = &module[block];
        self.sweep_ending(block);
        let mut has_live_code = false;
        for &inst in data.body.iter().rev() {
            if self.live.members(inst) != ALL && memory::has_effect(module, inst) {
                self.note_effect(inst, block);
            }
            let state = &mut self.live.values[inst];
            state.passed_in = Some(block);
            if state.members != 0 {
                self.mark_operands(module, inst);
                has_live_code = true;
            }
        }
        if has_live_code {
            self.mark_construct(self.cfg.construct(block));
        }
        for &phi in &data.phis {
            self.pass(phi, block);
        }
    }

    fn sweep_ending(&mut self, block: Block) {
        let (module, cfg) = (self.module, self.cfg);
        let data = &module[block];
        let owner = if data.merge() == Merge::None {
            cfg.parent(block)
        } else {
            Some(block)
        };
        let never_ends = data.merge().is_loop() && data.merge().block().is_some_and(|merge| !cfg.is_reachable(merge));
        match owner {
            _ if !cfg.is_reachable(block) => {}
            Some(header) if !data.succs().is_empty() && !never_ends => {
                if module.ending(block) != Op::Branch {
                    self.mark_with_construct(data.terminator, header);
                }
                for &succ in data.succs() {
                    if let Role::MergeOf(outer) | Role::ContinueOf(outer) = cfg.role(succ)
                        && outer != header
                    {
                        self.mark_with_construct(data.terminator, outer);
                    }
                }
            }
            _ => self.mark(data.terminator, ALL),
        }
        self.pass(data.terminator, block);
    }

    #[inline]
    fn pass(&mut self, inst: Value, block: Block) {
        self.live.values[inst].passed_in = Some(block);
        if self.live.is_live(inst) {
            self.visit(inst, block);
        }
    }

    #[inline(never)]
    fn note_effect(&mut self, inst: Value, block: Block) {
        match written_variable(self.module, inst).filter(|&variable| !self.live.is_live(variable)) {
            Some(variable) => {
                self.writes.push(variable, inst);
                if self.live.values[variable].passed_in.replace(block).is_none() {
                    self.written.push(variable);
                }
            }
            None => self.mark(inst, ALL),
        }
    }

    fn catch_up(&mut self) {
        while let Some(value) = self.pending.pop() {
            if self.module.op(value) == Op::Variable {
                for write in self.writes.iter(value) {
                    mark(&mut self.live, &mut self.pending, write, ALL);
                }
            } else if let Some(block) = self.live.values[value].passed_in {
                self.visit(value, block);
            }
        }
    }

    fn visit(&mut self, inst: Value, block: Block) {
        let module = self.module;
        self.mark_operands(module, inst);
        match module.op(inst).effect() {
            // Which way control came decides the value.
            Effect::Phi => {
                for &pred in module[block].preds() {
                    self.mark(module[pred].terminator, ALL);
                }
            }
            Effect::Terminator if module[block].merge() != Merge::None => self.mark_construct(Some(block)),
            _ => {}
        }
        self.mark_construct(self.cfg.construct(block));
    }

    #[inline(always)]
    fn mark_operands(&mut self, module: &Module, inst: Value) {
        demand::for_each_operand(module, inst, self.live.members(inst), |operand, needed| {
            self.mark(operand, needed);
        });
    }

    #[inline(always)]
    fn mark(&mut self, value: Value, members: Members) {
        mark(&mut self.live, &mut self.pending, value, members);
    }

    fn mark_with_construct(&mut self, terminator: Value, header: Block) {
        if self.live.is_construct_live(header) {
            self.mark(terminator, ALL);
        } else {
            self.branches.push(header, terminator);
        }
    }

    #[inline(always)]
    fn mark_construct(&mut self, header: Option<Block>) {
        if header.is_some_and(|header| !self.live.is_construct_live(header)) {
            self.mark_new_construct(header);
        }
    }

    #[inline(never)]
    fn mark_new_construct(&mut self, mut header: Option<Block>) {
        while let Some(inner) = header.filter(|&header| self.live.constructs.insert(header)) {
            for branch in self.branches.iter(inner) {
                mark(&mut self.live, &mut self.pending, branch, ALL);
            }
            header = self.cfg.parent(inner);
        }
    }
}

#[inline(always)]
fn mark(live: &mut Liveness, pending: &mut Vec<Value>, value: Value, members: Members) {
    let state = &mut live.values[value];
    let known = state.members;
    state.members |= members;
    if state.passed_in.is_some() && state.members != known {
        pending.push(value);
    }
}

/// The variable that an instruction changes, if that is its only effect and nothing outside the module can see it.
#[inline]
fn written_variable(module: &Module, inst: Value) -> Option<Value> {
    let is_write = matches!(module.op(inst).effect(), Effect::Store | Effect::QueryUpdate);
    let variable = is_write
        .then(|| memory::internal_root(module, module.operand(inst, 0)))
        .flatten()?;
    // Making a write available to other invocations is no effect if none of them reads it.
    let mask = module
        .optional_operand(inst, 2)
        .filter(|_| module.op(inst) == Op::Store);
    let is_volatile = mask.is_some_and(|mask| module.literal_value(mask) & MemoryAccess::VOLATILE.bits() != 0);
    (!is_volatile && !module.traits(variable).contains(Traits::UNSTABLE)).then_some(variable)
}
