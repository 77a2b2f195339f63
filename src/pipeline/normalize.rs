//! The clean-up, which every other phase relies on.

use super::Pipeline;
use crate::analysis::all_locals_are_indexed;
use crate::diagnostics::Error;
use crate::passes::Progress;
use crate::passes::opt::{
    array_copies, dce, dead_stores, if_convert, localize, nested_breaks, promote, reassociate, regroup, simplify,
    small_switches, split, tidy, unroll,
};
use crate::util::Changed;

/// How often the clean-up is repeated when it has made more to do, as each level of unrolled loops does.
pub(super) const MAX_ROUNDS: usize = 8;

impl Pipeline<'_> {
    pub(super) fn normalize(&mut self) -> Result<(), Error> {
        self.clean_up()?;
        if self.unit.options.optimize_size {
            self.inline_if_smaller()?;
        }
        self.apply_fast_math()
    }

    /// Regroups arithmetic. A module with invariant outputs gets all of its fast math here, where what feeds them can be
    /// told from the rest.
    fn apply_fast_math(&mut self) -> Result<(), Error> {
        let is_protected = reassociate::protect(&mut self.unit);
        if is_protected {
            self.clean_up()?;
        }
        for _ in 0..MAX_ROUNDS {
            if !self.run(&reassociate::PASS)?.is_change() {
                break;
            }
            self.clean_up()?;
        }
        if is_protected {
            reassociate::release(&mut self.unit);
            self.clean_up()?;
        }
        Ok(())
    }

    /// Brings inlined code into SSA form, and simplifies it until little is left to find, mostly within two rounds.
    pub(super) fn clean_up(&mut self) -> Result<(), Error> {
        self.construct_ssa()?;
        // Most branches that can be selects show it already, and converting them now saves a round.
        self.run(&if_convert::PASS)?;
        // So do most copies of tables.
        self.run(&array_copies::PASS)?;
        for _ in 0..MAX_ROUNDS {
            let simplified = self.simplify()?;
            // Each of these needs what this round has found, and makes work for the next.
            if self.run(&unroll::PASS)?.is_change() {
                // Passes that look at one block then see all the trips.
                self.tidy()?;
                continue;
            }
            let mut has_more = self.promote_locals()? || simplified == Progress::Unfinished;
            has_more |= self.run(&if_convert::PASS)?.is_change();
            has_more |= self.run(&split::LOADS)?.is_change();

            // Raw HLSL has to wait, as these join paths that legalization may need to tell apart.
            has_more |= self.findings.is_legal() && self.reshape_switches()?;
            if !has_more {
                break;
            }
        }
        Ok(())
    }

    /// Replaces the switches that drivers compile badly.
    pub(super) fn reshape_switches(&mut self) -> Result<Changed, Error> {
        let has_flags = self.run(&nested_breaks::PASS)?.is_change();
        Ok(self.run(&small_switches::PASS)?.is_change() || has_flags)
    }

    /// Turns into SSA values all the variables that can be.
    pub fn construct_ssa(&mut self) -> Result<(), Error> {
        self.run(&localize::PASS)?;
        self.promote_locals()?;
        Ok(())
    }

    fn promote_locals(&mut self) -> Result<Changed, Error> {
        let cfg = self.unit.cfg();
        let mut changed = false;
        if !all_locals_are_indexed(&self.unit.module, &cfg) {
            changed |= self.run(&split::PASS)?.is_change();
            changed |= self.run(&promote::PASS)?.is_change();
        }
        Ok(self.run(&split::PHIS)?.is_change() || changed)
    }

    /// One sweep of the passes that each other pass relies on to clear up after it. Says whether another would find more.
    pub(super) fn simplify(&mut self) -> Result<Progress, Error> {
        let mut progress = self.run(&simplify::PASS)?;
        for pass in [&array_copies::PASS, &regroup::PASS, &dce::PASS] {
            progress = progress.max(self.run(pass)?);
        }
        self.tidy()?;
        // A dead load or the end of a block would have kept a store alive, and a dead store its value.
        for _ in 0..MAX_ROUNDS {
            let stores = self.run(&dead_stores::PASS)?;
            if !stores.is_change() {
                break;
            }
            progress = progress.max(stores).max(self.run(&dce::PASS)?);
            self.tidy()?;
        }
        Ok(progress)
    }

    pub(super) fn tidy(&mut self) -> Result<(), Error> {
        for round in 0..MAX_ROUNDS {
            let has_more = match self.run(&tidy::PASS)? {
                Progress::Unchanged => false,
                // Fusing blocks can leave one empty, or show that a construct is needless.
                Progress::Changed => round == 0 && tidy::may_find_more(&mut self.unit),
                Progress::Unfinished => self.run(&dce::PASS)?.is_change() || round == 0,
            };
            if !has_more {
                break;
            }
        }
        Ok(())
    }
}
