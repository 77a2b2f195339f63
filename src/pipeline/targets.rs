//! The passes that depend on the target.

use super::Pipeline;
use crate::passes::nir::{multiview, prefetch, shuffles};
use crate::passes::{dead_functions, inline, shared_factors};
use crate::{Error, Gpu, MultiviewObstacle};

impl Pipeline<'_> {
    /// The rewrites that come between the two clean-ups.
    pub(super) fn lower_for_target(&mut self) -> Result<(), Error> {
        let target = &self.context.options.target;
        target.check()?;
        if target.gpu == Gpu::Adreno && self.context.options.passes.allows(prefetch::PASS.name) {
            prefetch::drop_notes(&mut self.module, &self.cfg);
        }
        if target.view_mask.is_some() {
            self.lower_views().map_err(|obstacle| Error::Refused(obstacle.to_string()))?;
            self.clean_up();
        }
        Ok(())
    }

    /// The rewrites that need selects to have been formed.
    pub(super) fn rewrite_for_target(&mut self) {
        if self.run(&shuffles::PASS) {
            self.simplify();
        }
        self.run(&shared_factors::PASS);
    }

    /// The rewrites that come last, so that nothing undoes them.
    pub(super) fn annotate_for_target(&mut self) {
        self.run(&prefetch::PASS);
    }

    /// Runs only as much as it takes to know whether the views can be lowered.
    pub fn find_multiview_obstacle(&mut self) -> Option<MultiviewObstacle> {
        self.run(&dead_functions::PASS);
        self.run(&inline::PASS);
        self.clean_up();
        self.lower_views().err()
    }

    fn lower_views(&mut self) -> Result<(), MultiviewObstacle> {
        let name = multiview::PASS.name;
        let mut plan = self.step(name, |module, _, context| {
            multiview::Plan::new(module, &context.options.target, &mut context.remarks)
        })?;
        if self.module.live_functions.len() > 1 {
            self.step(name, multiview::PASS.run);
            self.inline_at_any_size();
        }
        self.step(name, |module, cfg, _| plan.unify_returns(module, cfg));
        self.step(name, |module, cfg, _| plan.capture_outputs(module, cfg))?;
        self.clean_up();
        self.step(name, |module, cfg, context| plan.check(module, cfg, &mut context.remarks))?;
        self.step(name, |module, cfg, context| plan.lower(module, cfg, &mut context.remarks))
    }
}
