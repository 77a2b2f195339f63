//! Tests that no input, good or bad, gives a wrong result.

mod assembler;
mod generator;
mod properties;
mod runner;
mod seeds;
