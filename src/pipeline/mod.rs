//! The order in which passes run.

mod runner;
mod size;
mod targets;

pub(crate) use runner::Pipeline;

use crate::Error;
use crate::analysis::all_locals_are_indexed;
use crate::passes::*;
use crate::util::Changed;

/// How often the clean-up is repeated when it has made more to do, as each level of unrolled loops does.
const MAX_ROUNDS: usize = 8;

impl Pipeline<'_> {
    /// Runs every pass that the options ask for.
    pub fn optimize(&mut self) -> Result<(), Error> {
        self.run(&inline::PASS);
        self.run(&dead_functions::PASS);
        self.clean_up();
        if self.context.options.optimize_size {
            self.inline_if_smaller();
        }
        self.lower_for_target()?;
        self.finish();
        Ok(())
    }

    /// Brings inlined code into SSA form, and simplifies it until little is left to find. Most modules take one round.
    pub fn clean_up(&mut self) {
        self.run(&localize::PASS);
        self.promote_locals();
        // Most branches that can be selects show it already, and converting them now saves a round.
        self.run(&if_convert::PASS);
        for _ in 0..MAX_ROUNDS {
            self.simplify();
            // Each of these needs what the last round found, and makes work for the next.
            let again = self.run(&unroll::PASS)
                || (self.promote_locals() | self.run(&if_convert::PASS) | self.context.has_late_replacements);
            if !again {
                break;
            }
        }
    }

    fn promote_locals(&mut self) -> Changed {
        !all_locals_are_indexed(&self.module, &self.cfg) && (self.run(&split::PASS) | self.run(&promote::PASS))
    }

    /// One sweep of the passes that each other pass relies on to clear up after it.
    pub fn simplify(&mut self) {
        self.run(&simplify::PASS);
        self.run(&array_copies::PASS);
        self.run(&dead_stores::PASS);
        self.run(&regroup::PASS);
        self.run(&dce::PASS);
        // Fusing blocks can leave one empty, or show that a construct is needless.
        if self.run(&tidy::PASS) && tidy::may_find_more(&self.module, &self.cfg) {
            self.run(&tidy::PASS);
        }
    }

    fn finish(&mut self) {
        self.rewrite_for_target();
        if self.run(&nir::ray_queries::SEPARATE) {
            self.simplify();
        }
        self.run(&dead_functions::PASS);
        self.run(&nir::ray_queries::PASS);
        self.run(&nir::sink::PASS);
        self.annotate_for_target();
    }
}
