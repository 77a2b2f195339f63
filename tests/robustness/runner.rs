//! The Vulkan runner itself, against results worked out on the host.

use crate::support::{Shader, vulkan};

#[test]
fn every_workgroup_runs_on_every_buffer() {
    let shader = Shader::glsl(
        "comp",
        "#version 460
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer Source { uint source[]; };
        layout(binding = 1) buffer Squares { uint squares[]; };
        void main() { uint i = gl_GlobalInvocationID.x; squares[i] = source[i] * source[i]; }",
    );
    let buffers = vulkan::run_compute(&shader.words, 2, &[vec![1, 2, 3, 4], vec![7; 5]]);
    assert_eq!(buffers, [vec![1, 2, 3, 4], vec![1, 4, 9, 16, 7]]);
}
