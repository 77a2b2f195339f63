//! The uses of variables: loads, stores, the pointers that are derived on the way, and escapes.
//!
//! A variable with no [escape](UseKind::Escape) is accessed only by the instructions that this walk finds.

use rustc_hash::FxHashMap;

use super::{Cfg, memory};
use crate::ir::{Block, Effect, Module, Op, Shape, Value};
use crate::util::{IdMap, IdSet};

/// What an instruction does with a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseKind {
    /// A load that may be merged, moved or dropped.
    Load,
    /// A store that may be.
    Store,
    /// Any other read, which has to stay a read of memory: a volatile load, or the source of a copy.
    OtherRead,
    /// Any other write: a volatile store, the target of a copy, or the second result of `Modf`.
    OtherWrite,
    /// A step of a ray query.
    Query,
    /// An access chain that starts there.
    Chain,
    /// An `OpCopyObject`.
    Copy,
    /// A `DebugDeclare`, which must influence no decision.
    Declare,
    /// Anything else. The pointer may go anywhere, and its type must stay as it is.
    Escape,
}

/// One operand that is a pointer into a variable.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// What is done with it.
    pub kind: UseKind,
    /// The instruction.
    pub inst: Value,
    /// The block of that.
    pub block: Block,
    /// Which operand it is.
    pub position: usize,
    /// The operand.
    pub pointer: Value,
}

/// The pointers into some variables, each with what the caller wants to know of it.
pub struct TrackedPointers<T> {
    tags: IdMap<Value, Option<T>>,
    /// Those through which no access is plain.
    unstable: IdSet<Value>,
}

impl<T> Default for TrackedPointers<T> {
    fn default() -> Self {
        Self {
            tags: IdMap::default(),
            unstable: IdSet::default(),
        }
    }
}

impl<T: Copy> TrackedPointers<T> {
    /// Tracks nothing yet.
    pub fn new(module: &Module) -> Self {
        Self {
            tags: IdMap::new(module.value_count()),
            unstable: IdSet::default(),
        }
    }

    /// Tracks a variable.
    #[inline]
    pub fn track(&mut self, module: &Module, variable: Value, tag: T) {
        self.tags.set(variable, Some(tag));
        if !memory::pointer_access(module, variable).is_plain {
            self.unstable.insert(variable);
        }
    }

    /// The tag of a pointer, if it is tracked.
    #[inline]
    pub fn get(&self, pointer: Value) -> Option<T> {
        self.tags.get(pointer)
    }

    /// Calls `visit` with each use of a tracked pointer and its tag. For a chain or a copy, `visit` gives the tag of the
    /// result, or `None` to follow it no further.
    ///
    /// `blocks` are all those of `cfg`, in an order that puts definitions first. Escapes into phis and initializers
    /// come last.
    #[inline]
    pub fn walk(&mut self, module: &Module, cfg: &Cfg, blocks: &[Block], mut visit: impl FnMut(Use, T) -> Option<T>) {
        for &block in blocks {
            let data = &module[block];
            self.visit_insts(module, block, &data.body, &mut visit);
            if data.succs().is_empty() {
                self.visit_insts(module, block, &[data.terminator], &mut visit);
            }
        }
        // Only now have the chains on back edges been seen.
        for (func, blocks) in cfg.functions() {
            for &block in blocks {
                for &phi in module[block]
                    .phis
                    .iter()
                    .filter(|&&phi| module.numeric_of(phi).is_none())
                {
                    self.visit_insts(module, block, &[phi], &mut visit);
                }
            }
            for &variable in module[func]
                .variables
                .iter()
                .filter(|&&variable| module.operand_count(variable) > 1)
            {
                self.visit_insts(module, blocks[0], &[variable], &mut visit);
            }
        }
    }

    /// This is the one call of `visit`, which is therefore inlined.
    #[inline(never)]
    fn visit_insts(
        &mut self,
        module: &Module,
        block: Block,
        insts: &[Value],
        visit: &mut impl FnMut(Use, T) -> Option<T>,
    ) {
        for &inst in insts {
            let op = module.op(inst);
            let candidates = module.operands(inst).take(op.pointer_operands());
            for (position, pointer) in candidates.enumerate() {
                let Some(tag) = self.tags[pointer] else { continue };
                let is_stable = !self.unstable.contains(pointer);
                let Some(kind) = classify(module, inst, position, is_stable) else {
                    continue;
                };
                let derived = visit(
                    Use {
                        kind,
                        inst,
                        block,
                        position,
                        pointer,
                    },
                    tag,
                );
                if matches!(kind, UseKind::Chain | UseKind::Copy) {
                    self.tags[inst] = derived;
                    if !is_stable {
                        self.unstable.insert(inst);
                    }
                }
            }
        }
    }
}

/// The uses of each of some variables, in structured order, without those of debuggers.
pub fn uses_by_variable(
    module: &Module,
    cfg: &Cfg,
    variables: impl IntoIterator<Item = Value>,
) -> FxHashMap<Value, Vec<Use>> {
    let mut uses: FxHashMap<Value, Vec<Use>> = FxHashMap::default();
    for (variable, found) in uses_in_order(module, cfg, variables) {
        uses.entry(variable).or_default().push(found);
    }
    uses
}

/// The same uses in one list, each with its variable.
pub fn uses_in_order(module: &Module, cfg: &Cfg, variables: impl IntoIterator<Item = Value>) -> Vec<(Value, Use)> {
    let mut variables = variables.into_iter().peekable();
    let mut uses = Vec::new();
    if variables.peek().is_none() {
        return uses;
    }
    let mut pointers = TrackedPointers::new(module);
    for variable in variables {
        pointers.track(module, variable, variable);
    }
    pointers.walk(module, cfg, cfg.blocks(), |found, variable| {
        if found.kind != UseKind::Declare {
            uses.push((variable, found));
        }
        Some(variable)
    });
    uses
}

/// What an instruction does with the pointer at one position; `None` for a marker that says nothing of the variable.
#[inline(always)]
fn classify(module: &Module, inst: Value, position: usize, is_stable: bool) -> Option<UseKind> {
    let op = module.op(inst);
    let is_plain = || is_stable && module.as_transfer(inst).is_some_and(memory::orders_nothing);
    Some(match (op, position) {
        (Op::Load, 0) if is_plain() => UseKind::Load,
        (Op::Store, 0) if is_plain() => UseKind::Store,
        (Op::Load, 0) | (Op::CopyMemory, 1) => UseKind::OtherRead,
        (Op::Store | Op::CopyMemory, 0) | (Op::Modf | Op::Frexp, 1) => UseKind::OtherWrite,
        (Op::AccessChain | Op::InBoundsAccessChain, 0) => UseKind::Chain,
        (Op::CopyObject, 0) => UseKind::Copy,
        (Op::DebugDeclare, 1) => UseKind::Declare,
        (_, 0) if matches!(op.effect(), Effect::QueryRead | Effect::QueryUpdate) => UseKind::Query,
        (Op::HitObjectRecordFromQueryEXT, _) if points_to_query(module, module.operand(inst, position)) => {
            UseKind::Query
        }
        _ if op.is_marker() => return None,
        _ => UseKind::Escape,
    })
}

fn points_to_query(module: &Module, pointer: Value) -> bool {
    module
        .pointee(pointer)
        .is_some_and(|ty| module.shape(ty) == Shape::RayQuery)
}
