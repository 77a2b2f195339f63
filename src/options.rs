//! What the caller can ask for.

use crate::Error;

/// How to optimize. The default is right on every Vulkan device.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Prefer a small module: inline and unroll only where that does not grow it.
    pub optimize_size: bool,
    /// Allow float rewrites that change rounding, or assume no NaNs, infinities or signed zeros.
    pub fast_math: bool,
    /// Collect [`Remark`](crate::Remark)s on what the ported Mesa passes did and did not do.
    pub explain: bool,
    /// The GPU to tune for, and the views to lower.
    pub target: crate::TargetOptions,
    /// Which passes to run and to watch, for finding a fault.
    pub passes: PassOptions,
}

/// Switches for finding a fault. The names are those of [`passes`](crate::passes()).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassOptions {
    /// If not empty, the only passes to run. Each keeps its places in the pipeline.
    pub only: Vec<String>,
    /// Passes to leave out.
    pub skip: Vec<String>,
    /// Passes after which to take a listing of the IR.
    pub print_after: Vec<String>,
    /// Record how long each pass takes.
    pub time: bool,
}

impl PassOptions {
    pub(crate) fn allows(&self, pass: &str) -> bool {
        let is_pass = |name: &String| name == pass;
        (self.only.is_empty() || self.only.iter().any(is_pass)) && !self.skip.iter().any(is_pass)
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let mut names = self.only.iter().chain(&self.skip).chain(&self.print_after);
        match names.find(|&name| crate::passes().all(|pass| pass.name != name)) {
            Some(name) => Err(Error::Refused(format!("there is no pass named {name:?}"))),
            None => Ok(()),
        }
    }
}
