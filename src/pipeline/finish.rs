//! The last passes, which nothing may undo, and the way out to a binary.

use super::Pipeline;
use crate::diagnostics::Error;
use crate::diagnostics::limits::MAX_ID_BOUND;
use crate::emit::emit;
use crate::passes::interface::{
    canonical_ids, forward_references, memory_model, reconvergence, strip, trim, unused_interface,
};
use crate::passes::opt::{addresses, code_motion, dce, dead_functions, narrow_tables, pair_halves, ray_queries, tidy};
use crate::passes::target::{control_flow, default_switches, prefetch};
use crate::passes::{Progress, Unit};

impl Pipeline<'_> {
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        if self.run(&control_flow::MERGE_RETURNS)?.is_change() {
            self.construct_ssa()?;
            self.simplify()?;
        }
        if self.run(&pair_halves::PASS)?.is_change() {
            self.run(&dce::PASS)?;
        }
        let mut has_changed = false;
        for pass in [&narrow_tables::PASS, &addresses::PASS, &ray_queries::SEPARATE] {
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
        let has_sunk = self.run(&code_motion::SINK)?.is_change();
        let has_hoisted = self.run(&code_motion::HOIST)?.is_change();
        // A block may have lost all that it had.
        if (has_sunk || has_hoisted) && tidy::may_find_more(&mut self.unit) {
            self.tidy()?;
        }
        Ok(())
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
