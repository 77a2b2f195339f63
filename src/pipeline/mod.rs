//! The order in which passes run.

mod runner;
mod targets;

pub(crate) use runner::Pipeline;

use crate::Error;
use crate::passes::*;

/// How often the clean-up is repeated when it has made more to do, as each level of unrolled loops does.
const MAX_ROUNDS: usize = 8;

impl Pipeline<'_> {
    /// Runs every pass that the options ask for.
    pub fn optimize(&mut self) -> Result<(), Error> {
        self.run(&dead_functions::PASS);
        self.run(&inline::PASS);
        self.clean_up();
        self.lower_for_target()?;
        self.finish();
        Ok(())
    }

    /// Brings inlined code into SSA form, and simplifies it until little is left to find.
    pub fn clean_up(&mut self) {
        self.run(&localize::PASS);
        self.run(&split::PASS);
        self.run(&promote::PASS);
        for _ in 0..MAX_ROUNDS {
            self.simplify();
            // Each of these needs constants that the last round found, and makes work for the next.
            let mut again = self.run(&unroll::PASS);
            if !again {
                again = self.run(&split::PASS) | self.run(&promote::PASS) | self.run(&array_copies::PASS);
            }
            if !again {
                break;
            }
        }
    }

    /// One sweep of the passes that each other pass relies on to clear up after it.
    pub fn simplify(&mut self) {
        self.run(&simplify::PASS);
        self.run(&dce::PASS);
        self.run(&tidy::PASS);
    }

    fn finish(&mut self) {
        self.run(&dead_stores::PASS);
        self.run(&if_convert::PASS);
        self.rewrite_for_target();
        self.run(&nir::ray_queries::SEPARATE);
        self.simplify();
        self.run(&dead_functions::PASS);
        self.run(&nir::ray_queries::PASS);
        self.run(&nir::sink::PASS);
        self.annotate_for_target();
    }
}
