//! What the tests share.

mod shader;
pub mod tools;
pub mod vulkan;

pub use shader::Shader;
