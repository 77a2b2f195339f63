//! Replaces the calls of one function, and the calls in what replaces them.
//!
//! It goes in the order of the program, so that the copies lie in memory as every later pass will walk them.

use spirv::{Decoration, StorageClass};

use super::locations::Locations;
use super::plan::Callee;
use crate::analysis::Cfg;
use crate::diagnostics::limits::MAX_CONSTRUCT_DEPTH;
use crate::edit::{Cloner, jump, split_block};
use crate::ir::{Block, Effect, Func, Loc, Module, Op, Traits, Type, Value};
use crate::util::{IdMap, IdSet};

pub(super) struct Inliner<'a> {
    cfg: &'a Cfg,
    callees: IdMap<Func, Option<Callee<'a>>>,
    /// The functions that are still used as functions.
    is_needed: IdSet<Func>,
    cloner: Cloner,
    locations: Locations,
    /// The blocks that are still to be looked at, the next one last.
    sites: Vec<CallSite>,
    /// The instructions that wait for their turn, the next one last.
    waiting: Vec<Value>,
}

/// A block that may hold calls, and where it stands in the function that it has ended up in.
#[derive(Clone, Copy)]
struct CallSite {
    block: Block,
    depth: usize,
    in_continue: bool,
    in_loop: bool,
    /// If the block follows a call, where the instructions that wait for it start.
    first_waiting: Option<usize>,
}

impl<'a> Inliner<'a> {
    pub fn new(cfg: &'a Cfg, callees: IdMap<Func, Option<Callee<'a>>>, is_needed: IdSet<Func>) -> Self {
        let (cloner, locations, sites, waiting) = Default::default();
        Self {
            cfg,
            callees,
            is_needed,
            cloner,
            locations,
            sites,
            waiting,
        }
    }

    /// Whether a function can be reached from outside, or from a call that has stayed.
    pub fn is_needed(&self, func: Func) -> bool {
        self.is_needed.contains(func)
    }

    pub fn inline_into(&mut self, module: &mut Module, caller: Func, blocks: &[Block]) {
        self.cloner.reset();
        self.add_sites(module, blocks, None);
        while let Some(site) = self.sites.pop() {
            // Each call would otherwise move all the edges of a switch.
            if site.first_waiting.is_none() && module[site.block].succs().len() > 2 {
                split_block(module, site.block, module[site.block].body.len());
            }
            let first_waiting = site.first_waiting.unwrap_or(self.waiting.len());
            self.waiting.extend(module[site.block].body.drain(..).rev());
            self.fill(module, caller, site, first_waiting);
        }
    }

    /// Notes the latest copies of some blocks, if they name functions. `call` is where they were inlined, if they were.
    fn add_sites(&mut self, module: &Module, originals: &[Block], call: Option<CallSite>) {
        let (depth, in_continue, in_loop) = call.map_or((0, false, false), |it| (it.depth, it.in_continue, it.in_loop));
        let is_opaque = |&inst: &Value| module.op(inst).effect() == Effect::Opaque;
        for &original in originals
            .iter()
            .rev()
            .filter(|&&block| module[block].body.iter().any(is_opaque))
        {
            self.sites.push(CallSite {
                block: self.cloner.block(original),
                depth: depth + self.cfg.depth(original) + usize::from(module[original].merge().is_loop()),
                in_continue: in_continue || self.cfg.in_continue_construct(original),
                in_loop: in_loop || self.cfg.innermost_loop(original).is_some(),
                first_waiting: None,
            });
        }
    }

    /// Moves waiting instructions into a block, up to a call whose function needs blocks of its own.
    fn fill(&mut self, module: &mut Module, caller: Func, site: CallSite, first_waiting: usize) {
        while self.waiting.len() > first_waiting
            && let Some(inst) = self.waiting.pop()
        {
            let Some((func, callee)) = self.callee_at(module, site, inst) else {
                module[site.block].body.push(inst);
                continue;
            };
            mark_non_uniform(module, site.block, inst, func);
            self.cloner.reset();
            // The last call of a function needs no copy, and takes the original.
            if callee.only_use == Some(inst) && !self.is_needed(func) {
                self.take_original(module, inst, func, callee);
            } else {
                self.make_copy(module, inst, func, callee);
            }
            self.adopt_locals(module, func, caller, site, module[inst].loc);
            self.finish_call(module, inst, callee);
            if callee.is_straight() {
                self.waiting.extend(self.cloner.copies().iter().rev());
                continue;
            }
            let rest = split_block(module, site.block, module[site.block].body.len());
            jump(module, site.block, self.cloner.block(callee.blocks[0]));
            if let Some(exit) = callee.exit {
                jump(module, self.cloner.block(exit), rest);
            }
            self.sites.push(CallSite {
                block: rest,
                first_waiting: Some(first_waiting),
                ..site
            });
            return self.add_sites(module, callee.blocks, Some(site));
        }
    }

    /// The function to inline for an instruction. If there is none, any function that it names is needed.
    fn callee_at(&mut self, module: &Module, site: CallSite, inst: Value) -> Option<(Func, Callee<'a>)> {
        if module.op(inst).effect() != Effect::Opaque {
            return None;
        }
        let fits = |callee: &Callee| {
            site.depth + callee.depth <= MAX_CONSTRUCT_DEPTH && !(site.in_continue && callee.has_dead_end)
        };
        let found = module
            .callee(inst)
            .and_then(|func| Some((func, self.callees[func].filter(fits)?)));
        if found.is_none() {
            let named = module.operands(inst).filter_map(|operand| module.as_function(operand));
            self.is_needed.extend(named);
        }
        found
    }

    fn take_original(&mut self, module: &mut Module, call: Value, func: Func, callee: Callee) {
        for (position, param) in (1..).zip(module[func].params.clone()) {
            module.replace(param, module.operand(call, position));
        }
        if callee.is_straight() {
            self.cloner.keep(module[callee.blocks[0]].body.iter().copied());
        } else {
            for &block in callee.blocks {
                self.cloner.keep(module[block].insts());
            }
        }
    }

    fn make_copy(&mut self, module: &mut Module, call: Value, func: Func, callee: Callee) {
        for (&param, arg) in module[func].params.iter().zip(module.operands_from(call, 1)) {
            self.cloner.substitute(param, arg);
        }
        for index in 0..module[func].variables.len() {
            let original = module[func].variables[index];
            let variable = module.duplicate(original);
            module.copy_name(original, variable);
            self.cloner.substitute(original, variable);
        }
        if callee.is_straight() {
            self.cloner.clone_body(module, callee.blocks[0]);
        } else {
            self.cloner.clone_region(module, callee.blocks);
        }
    }

    /// Gives the caller what stands for the locals of `func`. Their initializers run on every call.
    fn adopt_locals(&self, module: &mut Module, func: Func, caller: Func, site: CallSite, loc: Loc) {
        for index in 0..module[func].variables.len() {
            let variable = self.cloner.value(module[func].variables[index]);
            module[caller].variables.push(variable);
            if let Some(first) = module.initializer(variable) {
                module.set_initializer(variable, None);
                module.at_end(site.block).at(loc).store(variable, first);
            } else if site.in_loop
                && let Some(ty) = module.pointee(variable).filter(|&ty| module.is_plain_data(ty))
            {
                // Otherwise what one call leaves in it would stay live round the loop, for the next.
                let undef = module.undef(ty);
                module.at_end(site.block).at(loc).store(variable, undef);
            }
        }
    }

    /// Makes the latest copy stand for a call.
    fn finish_call(&mut self, module: &mut Module, call: Value, callee: Callee) {
        self.locations.nest_under(module, call, self.cloner.copies());
        if module.ty(call) != Type::VOID {
            let result = match callee.exit {
                Some(exit) => self.cloner.value(module.operand(module[exit].terminator, 0)),
                None => module.undef(module.ty(call)),
            };
            if !module.forward(call, result) {
                self.waiting.push(call);
            }
        }
    }
}

/// Moves `NonUniform` from a function and its parameters to a call and its arguments, which are to take their place.
fn mark_non_uniform(module: &mut Module, block: Block, call: Value, func: Func) {
    let is_marked = |module: &Module, value| module.traits(value).contains(Traits::NON_UNIFORM);
    if is_marked(module, module[func].value) {
        module[call].decorations = module.decorations_only(module[func].value, Decoration::NonUniform);
    }
    for index in 0..module[func].params.len() {
        let (param, argument) = (module[func].params[index], module.operand(call, index + 1));
        // The mark says nothing of a pointer to a local.
        if module.can_forward(param, argument) || module.storage_class(param) == Some(StorageClass::Function) {
            continue;
        }
        let (ty, loc) = (module.ty(argument), module[call].loc);
        let marked = module.at_end(block).at(loc).build(Op::CopyObject, ty, &[argument]);
        module[marked].decorations = module.decorations_only(param, Decoration::NonUniform);
        module.set_operand(call, index + 1, marked);
    }
}
