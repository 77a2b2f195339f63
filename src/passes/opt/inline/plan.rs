//! Decides which functions are inlined.

use spirv::{Decoration, FunctionControl, StorageClass};

use crate::analysis::{CallGraph, Cfg, memory};
use crate::diagnostics::limits::MAX_ID_BOUND;
use crate::ir::{Block, Func, Module, Op, Traits, Value};

use crate::util::IdMap;

/// About how many instructions a call costs, and each argument with the variable that it is passed in.
const CALL_SIZE: usize = 1;
const ARGUMENT_SIZE: usize = 3;
/// The same for a function besides its work: its type, name, first label, return and ends.
const FUNCTION_SIZE: usize = 8;

/// What inlining is for.
#[derive(Clone, Copy)]
pub(super) enum InlineGoal {
    Speed,
    Size,
    /// Removing the functions that are marked `Inline`.
    Marked,
}

/// For each function, whether its calls are to be inlined.
pub(super) fn choose(
    module: &Module,
    cfg: &Cfg,
    graph: &CallGraph,
    goal: InlineGoal,
    budget: &mut usize,
) -> IdMap<Func, bool> {
    let mut sizes: IdMap<Func, usize> = IdMap::new(module.function_count());
    for (func, blocks) in cfg.functions() {
        sizes[func] =
            module[func].variables.len() + blocks.iter().map(|&block| module.block_size(block)).sum::<usize>();
    }
    let mut chosen: IdMap<Func, bool> = IdMap::new(module.function_count());
    let mut room = MAX_ID_BOUND.saturating_sub(module.value_count());
    for &func in graph.callees_first() {
        let inlined = graph.uses(func).iter().filter(|&&(_, used)| chosen[used]);
        sizes[func] += inlined.map(|&(_, used)| sizes[used]).sum::<usize>();
        let calls = graph
            .users(func)
            .iter()
            .filter(|&&inst| module.callee(inst).is_some())
            .count();
        let growth = calls.saturating_sub(1).saturating_mul(sizes[func]);
        let overhead = CALL_SIZE + ARGUMENT_SIZE * module[func].params.len();
        let is_affordable = match goal {
            InlineGoal::Size => growth <= calls * overhead + FUNCTION_SIZE,
            InlineGoal::Speed => growth <= *budget,
            InlineGoal::Marked => module[func].control & FunctionControl::INLINE.bits() != 0 && growth <= room,
        };
        // A non-semantic instruction that names its own function would name it too early from a caller.
        let is_forbidden = module[func].control & FunctionControl::DONT_INLINE.bits() != 0
            || graph.uses(func).iter().any(|&(_, used)| used == func)
            || !graph
                .users(func)
                .iter()
                .all(|&call| keeps_qualifiers(module, func, call));
        if calls > 0 && module[func].entry().is_some() && !is_forbidden && is_affordable {
            chosen[func] = true;
            room = room.saturating_sub(growth);
            *budget = budget.saturating_sub(growth);
        }
    }
    chosen
}

/// Whether each argument is as `Volatile` and `Coherent` as its parameter. An inlined access could not say so for
/// itself, and marking the variable would change what reflection sees.
fn keeps_qualifiers(module: &Module, func: Func, call: Value) -> bool {
    for (&param, argument) in module[func].params.iter().zip(module.operands_from(call, 1)) {
        // They say nothing of a number, or of the local that one is passed in.
        let holds_data = |ty| module.numeric(ty).is_some();
        let is_local = module.storage_class(param) == Some(StorageClass::Function);
        if !module.traits(param).contains(Traits::UNSTABLE)
            || holds_data(module.ty(param))
            || (is_local && module.pointee(param).is_some_and(holds_data))
        {
            continue;
        }
        let handle = memory::root(module, argument);
        let variable = module
            .as_load(handle)
            .map_or(handle, |load| memory::root(module, load.pointer()));
        let has = |value, kind| module.find_decoration(value, None, kind).is_some();
        if [Decoration::Volatile, Decoration::Coherent]
            .into_iter()
            .any(|kind| has(param, kind) && !has(variable, kind))
        {
            return false;
        }
    }
    true
}

/// A function that is ready to be inlined.
#[derive(Clone, Copy)]
pub(super) struct Callee<'a> {
    pub blocks: &'a [Block],
    /// The instruction that names it, if only one does.
    pub only_use: Option<Value>,
    /// The one block that returns, unless every path ends the invocation.
    pub exit: Option<Block>,
    /// How deeply its constructs nest.
    pub depth: usize,
    /// Whether a path ends other than by returning, which is not allowed in a continue construct.
    pub has_dead_end: bool,
}

impl<'a> Callee<'a> {
    pub fn new(module: &Module, cfg: &Cfg, blocks: &'a [Block], only_use: Option<Value>) -> Self {
        let exit = blocks
            .iter()
            .copied()
            .find(|&block| matches!(module.ending(block), Op::Return | Op::ReturnValue));
        Self {
            blocks,
            only_use,
            exit,
            depth: blocks.iter().map(|&block| cfg.depth(block) + 1).max().unwrap_or(0),
            has_dead_end: blocks
                .iter()
                .any(|&block| module[block].succs().is_empty() && Some(block) != exit),
        }
    }

    /// Whether its body can stand in the block of a call.
    pub fn is_straight(&self) -> bool {
        self.blocks.len() == 1 && self.exit.is_some()
    }
}
