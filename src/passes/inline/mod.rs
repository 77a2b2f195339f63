//! Inlines calls, from the callers down, so that each instruction of the output is copied once.
//!
//! A call stays if its function is marked `DontInline`, if the module would grow too much, or if the body would break
//! a rule of structured control flow where the call is.

mod locations;
mod plan;

use self::locations::Locations;
use self::plan::Callee;
use super::{Context, Pass};
use crate::analysis::{CallGraph, Cfg};
use crate::edit::{Cloner, jump, split_block, unify_returns};
use crate::ir::{Block, Effect, Func, Module, Type, Value};
use crate::limits::MAX_CONSTRUCT_DEPTH;
use crate::util::{Changed, IdMap, IdSet};

pub(crate) const PASS: Pass = Pass { name: "inline", summary: "replaces calls by the bodies of their functions", run };

fn run(module: &mut Module, cfg: &Cfg, context: &mut Context) -> Changed {
    if module.live_functions.len() < 2 {
        return false;
    }
    let graph = CallGraph::new(module, cfg);
    let mut chosen = plan::choose(module, cfg, &graph, context);
    if !chosen.ids().any(|func| chosen[func]) {
        return false;
    }
    for refused in unify_returns(module, cfg, |func| chosen[func]) {
        chosen[refused] = false;
    }
    let rebuilt = module.cfg_is_stale.then(|| Cfg::new(module, &module.live_functions));
    let cfg = rebuilt.as_ref().unwrap_or(cfg);
    let mut blocks_of: IdMap<Func, &[Block]> = IdMap::new(module.function_count());
    let mut callees: IdMap<Func, Option<Callee>> = IdMap::new(module.function_count());
    for (func, blocks) in cfg.functions() {
        blocks_of[func] = blocks;
        callees[func] = chosen[func].then(|| Callee::new(module, cfg, blocks));
    }

    let mut is_needed = IdSet::new(module.function_count());
    module.external_functions().for_each(|func| _ = is_needed.insert(func));
    let mut inliner = Inliner { cfg, callees, is_needed, cloner: Cloner::default(), locations: Locations::default() };
    // A function is changed only after all its callers, so every copy is made from its original body.
    for &func in graph.callees_first().iter().rev() {
        if inliner.is_needed.contains(func) {
            inliner.inline_into(module, func, blocks_of[func]);
        }
    }
    module.live_functions.retain(|&func| inliner.is_needed.contains(func));
    module.cfg_is_stale = true;
    true
}

/// A block that may hold calls, and where it stands in the function that it has ended up in.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    depth: usize,
    in_continue: bool,
}

struct Inliner<'a> {
    cfg: &'a Cfg,
    callees: IdMap<Func, Option<Callee<'a>>>,
    /// The functions that are still used as functions.
    is_needed: IdSet<Func>,
    cloner: Cloner,
    locations: Locations,
}

impl Inliner<'_> {
    /// The site of `block`, which stands for `original` and is nested at `outer`.
    fn site(&self, module: &Module, original: Block, block: Block, outer: Option<Site>) -> Site {
        let own_depth = self.cfg.depth(original) + usize::from(module[original].merge.is_loop());
        Site {
            block,
            depth: own_depth + outer.map_or(0, |outer| outer.depth),
            in_continue: self.cfg.in_continue_construct(original) || outer.is_some_and(|outer| outer.in_continue),
        }
    }

    fn inline_into(&mut self, module: &mut Module, caller: Func, blocks: &[Block]) {
        let mut pending: Vec<Site> = blocks.iter().map(|&block| self.site(module, block, block, None)).collect();
        while let Some(site) = pending.pop() {
            // From the last call to the first, so that splitting moves each instruction once.
            for position in (0..module[site.block].body.len()).rev() {
                let inst = module[site.block].body[position];
                if module.op(inst).effect() != Effect::Opaque {
                    continue;
                }
                let fits = |callee: &Callee| {
                    site.depth + callee.depth <= MAX_CONSTRUCT_DEPTH && !(site.in_continue && callee.has_dead_end)
                };
                match module.callee(inst).and_then(|func| Some((func, self.callees[func].filter(fits)?))) {
                    Some((func, callee)) => {
                        let rest = split_block(module, site.block, position + 1);
                        module[site.block].body.pop();
                        self.splice(module, caller, inst, (func, callee), site.block, rest);
                        let copies =
                            callee.blocks.iter().map(|&b| self.site(module, b, self.cloner.block(b), Some(site)));
                        pending.extend(copies);
                    }
                    None => module
                        .operands(inst)
                        .filter_map(|v| module.as_function(v))
                        .for_each(|f| _ = self.is_needed.insert(f)),
                }
            }
        }
    }

    /// Puts a copy of the callee between `before` and `after`.
    fn splice(
        &mut self,
        module: &mut Module,
        caller: Func,
        call: Value,
        (func, callee): (Func, Callee),
        before: Block,
        after: Block,
    ) {
        self.cloner.reset();
        for (&param, arg) in module[func].params.iter().zip(module.operands(call).skip(1)) {
            self.cloner.substitute(param, arg);
        }
        for index in 0..module[func].variables.len() {
            let original = module[func].variables[index];
            let variable = module.duplicate(original);
            module.copy_name(original, variable);
            module[caller].variables.push(variable);
            self.cloner.substitute(original, variable);
            // An initializer runs on every call.
            if let Some(first) = module.initializer(variable) {
                module.set_initializer(variable, None);
                let store = module.store(variable, first, module[call].loc);
                module[before].body.push(store);
            }
        }
        self.cloner.clone_region(module, callee.blocks);
        self.locations.nest_under(module, call, callee.blocks.iter().map(|&block| self.cloner.block(block)));
        jump(module, before, self.cloner.block(callee.blocks[0]));

        let exit = callee.exit.map(|exit| self.cloner.block(exit));
        if module.ty(call) != Type::VOID {
            let result = match exit {
                Some(exit) => module.operand(module[exit].terminator, 0),
                None => module.undef(module.ty(call)),
            };
            if !module.forward(call, result) {
                module[after].body.insert(0, call);
            }
        }
        if let Some(exit) = exit {
            jump(module, exit, after);
        }
    }
}
