//! The passes that run by default.

mod inline;
