//! What the tests share.

mod glsl;
mod shader;
pub mod tools;
pub mod vulkan;

pub use shader::Shader;
