//! The last passes, which nothing may undo, and the way out to a binary.

use super::Pipeline;
use super::normalize::MAX_ROUNDS;
use crate::diagnostics::Error;
use crate::diagnostics::limits::MAX_ID_BOUND;
use crate::emit::emit;
use crate::passes::interface::{
    canonical_ids, forward_references, memory_model, reconvergence, strip, trim, unused_interface,
};
use crate::passes::opt::{
    addresses, code_motion, dce, dead_functions, if_convert, narrow_tables, pair_halves, ray_queries, tidy,
};
use crate::passes::target::{control_flow, default_switches, prefetch};
use crate::passes::{Progress, Unit};
use crate::util::Changed;

impl Pipeline<'_> {
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        if self.run(&control_flow::MERGE_RETURNS)?.is_change() {
            self.construct_ssa()?;
            self.simplify()?;
        }
        if self.run(&narrow_tables::PASS)?.is_change() {
            self.clean_up()?;
        }
        if self.run(&pair_halves::PASS)?.is_change() {
            self.run(&dce::PASS)?;
        }
        let mut has_changed = false;
        for pass in [&addresses::PASS, &ray_queries::SEPARATE] {
            has_changed |= self.run(pass)?.is_change();
        }
        if has_changed {
            self.simplify()?;
        }
        if self.run(&default_switches::PASS)?.is_change() {
            self.construct_ssa()?;
            self.simplify()?;
            // That may have folded another switch down to its default.
            self.run(&default_switches::PASS)?;
        }
        self.run_all(&[&dead_functions::PASS, &ray_queries::PASS])?;
        self.move_code()?;
        self.run_all(&[
            &prefetch::PASS,
            &unused_interface::PASS,
            &memory_model::UPGRADE,
            &reconvergence::CHECK,
            &forward_references::PASS,
            &strip::NAMES,
        ])?;
        self.step("emit", write_binary)?;
        self.run_all(&[&trim::PASS, &canonical_ids::PASS])
    }

    fn move_code(&mut self) -> Result<(), Error> {
        for _ in 0..MAX_ROUNDS {
            let has_sunk = self.sink()?;
            if !self.run(&code_motion::HOIST)?.is_change() && !has_sunk {
                break;
            }
            // A block may have lost all that it had, or so much that a select does for its branch.
            if tidy::may_find_more(&mut self.unit) {
                self.tidy()?;
            }
            if !self.run(&if_convert::PASS)?.is_change() {
                break;
            }
            self.tidy()?;
        }
        Ok(())
    }

    fn sink(&mut self) -> Result<Changed, Error> {
        for round in 0..MAX_ROUNDS {
            let progress = self.run(&code_motion::SINK)?;
            if progress != Progress::Unfinished {
                return Ok(progress.is_change() || round > 0);
            }
        }
        Ok(true)
    }
}

fn write_binary(unit: &mut Unit) -> Result<Progress, Error> {
    let cfg = unit.cfg();
    unit.binary = emit(&mut unit.module, &cfg);
    let limit = unit.options.max_id_bound.map_or(MAX_ID_BOUND, |limit| limit as usize);
    if let [_, _, _, bound, ..] = unit.binary[..]
        && bound as usize > limit
    {
        return Err(Error::Limit {
            what: "the id bound of the output",
            limit,
        });
    }
    Ok(Progress::Changed)
}
