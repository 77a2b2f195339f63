//! The ray_queries pass.
