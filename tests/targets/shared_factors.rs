//! Integer products whose shared factors are multiplied first, for a target that has a scalar unit or a preamble.

use spvopt::{Gpu, Options};

use crate::support::Shader;

/// The IR of a kernel that has the push constants `width`, `height` and `depth`, and an `x` of its own.
#[track_caller]
fn optimized(gpu: Gpu, statements: &str) -> String {
    let source = format!(
        "#version 460
        layout(local_size_x = 16) in;
        layout(push_constant) uniform Extents {{ uint width, height, depth; }};
        layout(binding = 0) buffer Data {{ uint data[]; }};
        void main() {{ uint id = gl_LocalInvocationIndex, x = data[id]; {statements} }}"
    );
    let mut options = Options::default();
    options.target.gpu = gpu;
    spvopt::print_ir(&Shader::glsl("comp", &source).optimize_with(&options).words).unwrap()
}

#[test]
fn only_one_multiplication_is_left_to_each_invocation() {
    let volume = "data[id] = x * width * height * depth;";
    insta::assert_snapshot!(optimized(Gpu::Amd, volume));
    assert_eq!(optimized(Gpu::Adreno, volume), optimized(Gpu::Amd, volume));
    assert_ne!(optimized(Gpu::Any, volume), optimized(Gpu::Amd, volume));
}

#[test]
fn a_product_whose_inner_part_is_needed_anyway_stays() {
    let both = "data[id] = x * width * height ^ x * width;";
    assert_eq!(optimized(Gpu::Amd, both), optimized(Gpu::Any, both));
}
