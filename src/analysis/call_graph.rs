//! Which functions use which.

use std::ops::Range;

use super::Cfg;
use crate::ir::{Effect, Func, Module, Operands, Value};
use crate::util::{Buffer, IdMap, IdSet};

/// The functions that can be reached from outside the module, and the uses between them.
pub struct CallGraph {
    /// The instructions that call or otherwise name a function, with that function, and the part of them that is in each.
    uses: Buffer<(Value, Func)>,
    ranges: IdMap<Func, Range<usize>>,
    /// For each function, those instructions of reachable functions that name it.
    users: IdMap<Func, Operands>,
    callees_first: Buffer<Func>,
    /// An instruction through which a function reaches itself.
    recursion: Option<Value>,
}

impl CallGraph {
    /// Builds the graph of the functions in `cfg`.
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let mut graph = Self {
            uses: Buffer::with_capacity(0),
            ranges: IdMap::new(module.function_count()),
            users: IdMap::new(module.function_count()),
            callees_first: Buffer::default(),
            recursion: None,
        };
        for (func, blocks) in cfg.functions() {
            let start = graph.uses.len();
            for &block in blocks {
                for &inst in &module[block].body {
                    if module.op(inst).effect() == Effect::Opaque {
                        let named = module.operands(inst).filter_map(|operand| module.as_function(operand));
                        graph.uses.extend(named.map(|used| (inst, used)));
                    }
                }
            }
            graph.ranges[func] = start..graph.uses.len();
        }
        graph.sort(module);
        for &func in &graph.callees_first {
            for &(inst, used) in &graph.uses[graph.ranges[func].clone()] {
                graph.users[used].push(inst);
            }
        }
        graph
    }

    fn sort(&mut self, module: &Module) {
        let (mut started, mut finished) = (IdSet::new(module.function_count()), IdSet::new(module.function_count()));
        let uses_in = |func| self.uses[self.ranges[func].clone()].iter();
        let mut stack = Vec::new();
        for root in module.external_functions() {
            if started.insert(root) {
                stack.push((root, uses_in(root)));
            }
            while let Some((func, uses)) = stack.last_mut() {
                match uses.next() {
                    Some(&(_, used)) if started.insert(used) => stack.push((used, uses_in(used))),
                    // A non-semantic instruction may name the function that it is in.
                    Some(&(inst, used)) if used == *func && module.callee(inst).is_none() => {}
                    Some(&(inst, used)) if !finished.contains(used) => self.recursion = Some(inst),
                    Some(_) => {}
                    None => {
                        finished.insert(*func);
                        self.callees_first.push(*func);
                        stack.pop();
                    }
                }
            }
        }
    }

    /// Every reachable function, each after those that it uses.
    pub fn callees_first(&self) -> &[Func] {
        &self.callees_first
    }

    /// The instructions of a function that call or otherwise name a function, with that function.
    pub fn uses(&self, func: Func) -> &[(Value, Func)] {
        &self.uses[self.ranges[func].clone()]
    }

    /// The instructions of reachable functions that call or otherwise name a function.
    pub fn users(&self, func: Func) -> &[Value] {
        &self.users[func]
    }

    /// An instruction through which a function reaches itself, which shaders may not do.
    pub fn recursion(&self) -> Option<Value> {
        self.recursion
    }
}
