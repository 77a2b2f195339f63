//! Shapes in which one pass makes work for an earlier one. A second run has to find nothing in them.

use super::{compute, fragment};
use crate::support::Shader;

#[track_caller]
fn settled(input: &Shader) -> Shader {
    let output = input.optimize();
    let again = output.optimize();
    assert!(again.bytes() == output.bytes(), "{}", output.beside(&again));
    output
}

#[test]
fn a_store_dies_with_the_load_that_a_dead_store_needed() {
    let input = compute(
        "layout(binding = 2) buffer Total { uint total; };
        void main() { total += 10; total *= 3; total = 0; }",
    );
    settled(&input).assert_counts(&[("OpStore", 1), ("OpLoad", 0)]);
}

#[test]
fn the_stores_of_an_unrolled_loop_are_joined() {
    let input = fragment(
        "#extension GL_EXT_control_flow_attributes : require
        void main() { [[unroll]] for (int i = 0; i < 4; i++) colour[i] = mask + float(i); }",
    );
    settled(&input).assert_counts(&[("OpStore", 1)]);
}

#[test]
fn a_joined_store_is_forwarded_to_its_load() {
    let input = fragment("void main() { colour.xy = uv; colour.z = mask; colour.w = 1.0; colour *= mask; }");
    settled(&input).assert_counts(&[("OpStore", 1)]);
}

#[test]
fn a_branch_that_hoisting_empties_becomes_a_select() {
    let input = fragment(
        "void main() {
            float sum = 0.0;
            for (float i = 0.0; i < mask; i++) {
                float term = i;
                if (i > 2.0) term = length(normalize(uv) + uv);
                sum += term;
            }
            colour = vec4(sum);
        }",
    );
    settled(&input).assert_counts(&[("OpSelectionMerge", 0), ("OpSelect ", 1)]);
}

#[test]
fn arithmetic_sinks_on_with_a_user_that_would_not_alone() {
    let input = compute(
        "void main() {
            uint far = (id * 3 + 1) * (id * 5 + 2) ^ 9;
            if (src[id] > 1) {
                uint near = far + 7;
                dst[id] = 1;
                if (src[id + 1] > 2) dst[id + 16] = near;
            }
        }",
    );
    settled(&input).assert_order(&["OpStore", "OpIMul"]);
}

#[test]
fn a_struct_of_undefined_members_is_a_constant() {
    let input = compute(
        "struct Pair { uint first, second; };
        shared Pair pairs[16];
        void main() {
            Pair pair;
            pair.first = 1;
            pairs[gl_LocalInvocationIndex] = pair;
            barrier();
            dst[id] = pairs[src[id] % 16].first;
        }",
    );
    settled(&input).assert_counts(&[("OpCompositeConstruct", 0)]);
}

#[test]
fn a_block_that_only_loads_an_image_goes() {
    let input = fragment(
        "void main() {
            colour = vec4(0.0);
            if (mask > 0.5) {
                vec4 unused = textureLod(albedo, vec2(0.0), 0.0);
                for (float lod = 0.0; lod < mask; lod++) colour += textureLod(albedo, vec2(lod), lod);
            }
        }",
    );
    settled(&input);
}

#[test]
fn a_loop_that_ends_in_a_conditional_break_has_no_empty_continue_target() {
    let input = compute(
        "void main() {
            uint x = id;
            for (uint i = 0; ; ) {
                if (i > 9) break;
                uint next = i;
                if (src[i] > x) break; else if (src[i] == 1) { x += src[i + 1]; next = i + 1; } else break;
                i = next;
            }
            dst[id] = x;
        }",
    );
    settled(&input);
}
