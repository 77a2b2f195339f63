//! Runs shaders on lavapipe.
