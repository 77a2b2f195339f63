//! The transformations. Each is a [`Pass`] over a [`Unit`], and none imports another.

pub mod interface;
pub mod legalize;
pub mod opt;
pub mod origins;
pub mod remarks;
pub mod target;
mod unit;

pub(crate) use unit::Unit;

use crate::diagnostics::Error;
use crate::options::Options;

/// A transformation, as the pipeline and the command line know it.
pub(crate) struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// For a pass whose effect the caller counts on, whether the options ask for that. It then cannot be left out.
    pub is_requested: Option<fn(&Options) -> bool>,
    pub run: fn(&mut Unit) -> Result<Progress, Error>,
}

impl Pass {
    /// A pass that the output is right without, so that it can be skipped.
    pub const fn optimization(
        name: &'static str,
        summary: &'static str,
        run: fn(&mut Unit) -> Result<Progress, Error>,
    ) -> Self {
        Self {
            name,
            summary,
            is_requested: None,
            run,
        }
    }

    /// A pass that runs exactly when the options ask for its effect.
    pub const fn on_request(
        name: &'static str,
        summary: &'static str,
        is_requested: fn(&Options) -> bool,
        run: fn(&mut Unit) -> Result<Progress, Error>,
    ) -> Self {
        Self {
            name,
            summary,
            is_requested: Some(is_requested),
            run,
        }
    }
}

/// What a pass has achieved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Progress {
    /// It found nothing to do.
    Unchanged,
    /// It changed the module.
    Changed,
    /// It changed the module, and has left more for itself or the clean-up to find.
    Unfinished,
}

impl Progress {
    pub fn is_change(self) -> bool {
        self != Self::Unchanged
    }
}

impl From<bool> for Progress {
    fn from(changed: bool) -> Self {
        if changed { Self::Changed } else { Self::Unchanged }
    }
}
