//! The passes that depend on the target.

use super::Pipeline;
use crate::Error;

impl Pipeline<'_> {
    /// The rewrites that come between the two clean-ups.
    pub(super) fn lower_for_target(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// The rewrites that need selects to have been formed, and leave work for one more `simplify`.
    pub(super) fn rewrite_for_target(&mut self) {}

    /// The rewrites that come last, so that nothing undoes them.
    pub(super) fn annotate_for_target(&mut self) {}
}
