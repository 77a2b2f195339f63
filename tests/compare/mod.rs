//! The interpreter, and the comparison of two modules.
