//! Tests that no input, good or bad, gives a wrong result.

mod runner;
