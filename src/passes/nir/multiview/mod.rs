//! The multiview pass.
