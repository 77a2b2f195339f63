//! The passes that depend on the target.

use super::Pipeline;
use crate::Error;

impl Pipeline<'_> {
    /// The rewrites that come between the two clean-ups.
    pub(super) fn lower_for_target(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// The rewrites that come last, so that nothing undoes them.
    pub(super) fn annotate_for_target(&mut self) {}
}
