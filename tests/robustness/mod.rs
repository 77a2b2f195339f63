//! Generated programs, debug information and bad input.
