//! Device addresses as a base plus constants.

use super::compute;
use crate::support::Shader;

/// A target for which neighbours are joined.
const JOINING: &str = "--target amd";

const REBASED: &str = "OpPtrAccessChain";

fn kernel(qualifier: &str, body: &str) -> Shader {
    compute(&format!(
        "#extension GL_EXT_buffer_reference : require
        struct Pair {{ uint key; uint value; }};
        layout(buffer_reference, buffer_reference_align = 4) {qualifier} buffer Words {{ uint w[]; }};
        layout(buffer_reference, buffer_reference_align = 4) buffer Pairs {{ Pair p[]; }};
        layout(push_constant) uniform Push {{ Words from, to; Pairs pairs; }};
        void main() {{ uint at = id * 8 + 1; {body} }}"
    ))
}

#[test]
fn neighbours_are_loaded_as_vectors_with_the_alignment_of_a_word() {
    let input = kernel(
        "",
        "dst[id] = from.w[at + 1] * from.w[at] + from.w[at + 3] * from.w[at + 2] - from.w[at + 4] * from.w[at - 1];",
    );
    input.optimize_as(JOINING).assert_counts(&[
        ("OpLoad %v4uint .* Aligned 4", 1),
        ("OpLoad %v2uint .* Aligned 4", 1),
        ("Aligned 4", 2),
    ]);
    input
        .optimize()
        .assert_counts(&[("OpLoad %uint .* Aligned 4", 6), (REBASED, 5)]);
}

#[test]
fn a_word_that_was_not_read_is_not_read() {
    let input = kernel(
        "",
        "uint x = from.w[at] + from.w[at + 2]; if (x > 7) x ^= from.w[at + 1]; dst[id] = x;",
    );
    input
        .optimize_as(JOINING)
        .assert_counts(&[("OpLoad %uint .* Aligned 4", 3), (REBASED, 2)]);
}

#[test]
fn the_base_is_never_taken_from_an_access_that_may_be_skipped() {
    let input = kernel(
        "",
        "uint x = 0; if (id > 7) x = from.w[at]; dst[id] = x + from.w[at + 1];",
    );
    input.optimize_as(JOINING).assert_counts(&[(REBASED, 0)]);
}

#[test]
fn stores_are_joined_unless_something_could_see_one_before_the_next() {
    for (between, vectors) in [
        ("", 1),
        ("x += from.w[at];", 0),
        ("barrier();", 0),
        ("from.w[at] = 3;", 0),
    ] {
        let input = kernel(
            "",
            &format!("uint x = src[id]; to.w[at + 1] = x; {between} to.w[at] = x * 3;"),
        );
        input
            .optimize_as(JOINING)
            .assert_counts(&[("OpCompositeConstruct %v2uint", vectors), (REBASED, 1)]);
    }
}

#[test]
fn loads_are_not_joined_across_a_store() {
    let input = kernel("", "uint x = to.w[at]; to.w[at + 1] = x * 3; dst[id] = to.w[at + 1];");
    input.optimize_as(JOINING).assert_counts(&[("OpLoad %v2uint", 0)]);
}

#[test]
fn members_of_neighbouring_structs_share_a_base() {
    let input = kernel("", "dst[id] = pairs.p[at].value * pairs.p[at + 1].key;");
    input.optimize_as(JOINING).assert_counts(&[(REBASED, 2)]);
}

#[test]
fn volatile_and_coherent_memory_is_left_alone() {
    for qualifier in ["volatile", "coherent"] {
        let input = kernel(qualifier, "dst[id] = from.w[at] * from.w[at + 1];");
        input
            .optimize_as(JOINING)
            .assert_counts(&[(REBASED, 0), ("OpLoad %v2uint", 0)]);
    }
}
