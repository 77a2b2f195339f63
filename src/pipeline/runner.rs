//! Runs one pass at a time, keeping the `Cfg` up to date between them.

use std::time::Instant;

use crate::analysis::Cfg;
use crate::edit::prune;
use crate::emit::emit;
use crate::fold::FloatRules;
use crate::ir::Module;
use crate::limits::{GROWTH_ALLOWANCE, GROWTH_FACTOR};
use crate::passes::{Context, Pass};
use crate::remarks::Remarks;
use crate::util::Changed;
use crate::verify::verify;
use crate::{Options, Trace};

/// A module on its way through the passes.
pub(crate) struct Pipeline<'a> {
    pub module: Module,
    pub cfg: Cfg,
    pub context: Context<'a>,
    pub trace: Trace,
    /// Each pass that has changed the module, with the binary after it, once [`Self::take_snapshots`] has been called.
    pub snapshots: Option<Vec<(&'static str, Vec<u32>)>>,
}

impl<'a> Pipeline<'a> {
    pub fn new(module: Module, cfg: Cfg, options: &'a Options) -> Self {
        let context = Context {
            options,
            floats: FloatRules::new(&module, options.fast_math),
            remarks: Remarks { is_on: options.explain, ..Remarks::default() },
            growth_budget: GROWTH_ALLOWANCE + GROWTH_FACTOR * module.value_count(),
            has_late_replacements: false,
        };
        Self { module, cfg, context, trace: Trace::default(), snapshots: None }
    }

    /// Runs a pass, unless the options leave it out.
    pub fn run(&mut self, pass: &Pass) -> Changed {
        self.context.options.passes.allows(pass.name) && self.step(pass.name, pass.run)
    }

    /// Runs anything that has the form of a pass. It cannot be left out.
    pub fn step<T>(&mut self, name: &'static str, run: impl FnOnce(&mut Module, &Cfg, &mut Context) -> T) -> T {
        let watch = &self.context.options.passes;
        let start = watch.time.then(Instant::now);
        self.context.remarks.pass = name;
        let outcome = run(&mut self.module, &self.cfg, &mut self.context);
        if self.module.cfg_is_stale {
            let functions = self.module.live_functions.clone();
            prune(&mut self.module, &functions);
            (self.cfg, self.module.cfg_is_stale) = (Cfg::new(&self.module, &functions), false);
        }
        self.trace.times.extend(start.map(|start| (name, start.elapsed())));
        if watch.print_after.iter().any(|watched| watched == name) {
            self.trace.listings.push((name, self.cfg.print(&self.module).to_string()));
        }
        if self.snapshots.is_some() {
            self.take_snapshots(name);
        }
        if cfg!(debug_assertions)
            && let Err(fault) = verify(&self.module, &self.cfg)
        {
            let listing = self.cfg.print(&self.module).with_fault(fault.inst, fault.cause.into());
            panic!("{name} broke the IR: {}\n{listing}", fault.cause);
        }
        outcome
    }

    /// Records the module as `step` has left it, and from now on after every pass.
    pub fn take_snapshots(&mut self, step: &'static str) {
        let words = emit(&mut self.module.clone(), &self.cfg);
        let snapshots = self.snapshots.get_or_insert_default();
        if snapshots.last().is_none_or(|(_, last)| *last != words) {
            snapshots.push((step, words));
        }
    }
}
