//! The optimizations that are right on every device, and so run by default.

pub mod addresses;
pub mod array_copies;
pub mod code_motion;
pub mod dce;
pub mod dead_functions;
pub mod dead_stores;
pub mod if_convert;
pub mod inline;
pub mod localize;
pub mod narrow_tables;
pub mod nested_breaks;
pub mod pair_halves;
pub mod promote;
pub mod ray_queries;
pub mod reassociate;
pub mod regroup;
pub mod simplify;
pub mod small_switches;
pub mod split;
pub mod tidy;
pub mod unroll;
