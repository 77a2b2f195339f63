//! Runs one pass at a time: decides whether it is due, and times, prints and checks it.

use std::time::{Duration, Instant};

use super::Phase;
use super::legalize::lift_input;
use super::registry::{REGISTRY, check_names, refuse_skipping};
use crate::check::check;
use crate::diagnostics::{Error, LoadError};
use crate::emit::emit;
use crate::ir::Module;
use crate::options::Options;
use crate::passes::legalize::survey::Findings;
use crate::passes::origins::BindingTable;
use crate::passes::{Pass, Progress, Unit};

/// A record of the passes, with an entry for each time that one ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The name of a pass in [`PassOptions::print_after`](crate::PassOptions::print_after), and the IR after it.
    pub listings: Vec<(&'static str, String)>,
    /// The name of a pass and how long it took, if [`PassOptions::time`](crate::PassOptions::time) was set.
    pub times: Vec<(&'static str, Duration)>,
}

/// The name of a pass, the binary after it, and what the bindings of that stand for.
pub(crate) type Snapshot = (&'static str, Vec<u32>, BindingTable);

/// A module, and how far through the phases it is.
pub(crate) struct Pipeline<'a> {
    pub unit: Unit<'a>,
    pub trace: Trace,
    /// Each pass that has changed the module, with the binary after it, once [`Self::take_snapshots`] has been called.
    pub snapshots: Option<Vec<Snapshot>>,
    /// What the input has that needs legalizing, once inlining has begun.
    pub(super) findings: Findings,
    /// The last phase that has run.
    pub(super) done: Option<Phase>,
}

impl<'a> Pipeline<'a> {
    /// Starts on a binary in native byte order.
    pub fn lift(words: &[u32], options: &'a Options) -> Result<Self, LoadError> {
        check_names(options)?;
        let (module, cfg) = lift_input(words, options)?;
        Ok(Self {
            unit: Unit::new(module, Some(cfg), options),
            trace: Trace::default(),
            snapshots: None,
            findings: Findings::default(),
            done: None,
        })
    }

    /// Goes on with a module that needs no phase up to and including `done`.
    pub fn resume(module: Module, done: Phase, options: &'a Options) -> Self {
        Self {
            unit: Unit::new(module, None, options),
            trace: Trace::default(),
            snapshots: None,
            findings: Findings::default(),
            done: Some(done),
        }
    }

    /// Runs a pass, if the options call for it.
    #[inline]
    pub fn run(&mut self, pass: &Pass) -> Result<Progress, Error> {
        let is_due = match pass.is_requested {
            Some(is_requested) => is_requested(self.unit.options),
            None => self.unit.options.passes.allows(pass.name),
        };
        if is_due {
            self.force(pass)
        } else {
            Ok(Progress::Unchanged)
        }
    }

    /// Runs those of the passes that the options call for, in order.
    pub fn run_all(&mut self, passes: &[&Pass]) -> Result<(), Error> {
        for pass in passes {
            self.run(pass)?;
        }
        Ok(())
    }

    /// Runs a pass that a requested one cannot do without, even if the options skip it.
    pub fn force(&mut self, pass: &Pass) -> Result<Progress, Error> {
        debug_assert!(
            REGISTRY.iter().any(|known| known.name == pass.name),
            "{} is not registered",
            pass.name
        );
        let progress = self.step(pass.name, pass.run)?;
        if pass.is_requested.is_some() && progress.is_change() {
            refuse_skipping(pass, self.unit.options)?;
        }
        Ok(progress)
    }

    /// Runs one step of a pass that keeps state between its steps.
    pub fn step<E>(
        &mut self,
        name: &'static str,
        run: impl FnOnce(&mut Unit) -> Result<Progress, E>,
    ) -> Result<Progress, E> {
        let watch = &self.unit.options.passes;
        let start = watch.time.then(Instant::now);
        self.unit.remarks.pass = name;
        let progress = run(&mut self.unit)?;
        if let Some(start) = start {
            // The pass that has edited the graph pays for its analysis.
            self.unit.cfg();
            self.trace.times.push((name, start.elapsed()));
        }
        if watch.prints_after(name) {
            let listing = self.unit.cfg().print(&self.unit.module).to_string();
            self.trace.listings.push((name, listing));
        }
        if self.snapshots.is_some() {
            self.take_snapshots(name);
        }
        if cfg!(debug_assertions) {
            self.assert_intact(name);
        }
        Ok(progress)
    }

    fn assert_intact(&mut self, pass: &str) {
        let cfg = self.unit.cfg();
        if let Err(fault) = check(&self.unit.module, &cfg) {
            let listing = cfg.print(&self.unit.module).with_fault(fault.inst, fault.cause.into());
            panic!("{pass} broke the IR: {}\n{listing}", fault.cause);
        }
    }

    /// Which descriptor of the input each binding stands for by now.
    pub fn binding_table(&mut self) -> BindingTable {
        let cfg = self.unit.cfg();
        BindingTable::new(&self.unit.module, &cfg, &self.unit.origins)
    }

    /// Records the module as `step` has left it, and from now on after every pass.
    pub fn take_snapshots(&mut self, step: &'static str) {
        let words = if self.unit.binary.is_empty() {
            let cfg = self.unit.cfg();
            emit(&mut self.unit.module.clone(), &cfg)
        } else {
            self.unit.binary.clone()
        };
        let table = self.binding_table();
        let snapshots = self.snapshots.get_or_insert_default();
        if snapshots.last().is_none_or(|(_, last, _)| *last != words) {
            snapshots.push((step, words, table));
        }
    }
}
