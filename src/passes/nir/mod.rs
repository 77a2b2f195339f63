//! Ports of passes from Mesa's NIR. They follow the behaviour that Mesa's authors worked out, and share no code with it.

pub mod multiview;
pub mod prefetch;
pub mod ray_queries;
pub mod shuffles;
pub mod sink;
