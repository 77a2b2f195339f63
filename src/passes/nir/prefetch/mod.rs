//! The prefetch pass.
