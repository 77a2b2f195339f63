//! The passes that depend on the target.
