//! What the caller can ask for.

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
}
