//! Runs two modules on the same inputs, with no GPU, and compares what they do.
