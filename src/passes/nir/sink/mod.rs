//! The sink pass.
