//! The shuffles pass.
