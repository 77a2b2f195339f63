//! Local variables: made from Private ones, split, promoted, and spared needless copies.

use super::{assembly, compute, snapshot};

const NO_LOCALS: (&str, usize) = ("OpVariable .* (Function|Private)", 0);

#[test]
fn a_private_variable_becomes_a_phi() {
    snapshot!(compute(
        "uint seed;
        void stir() { seed = seed * 5 + 1; }
        void main() { seed = id; for (uint i = 0; i < src[0] % 8; i++) stir(); dst[id] = seed; }"
    ))
    .assert_counts(&[NO_LOCALS]);
}

#[test]
fn a_struct_is_split_around_a_member_that_is_indexed() {
    snapshot!(compute(
        "struct Path { uint steps; uint nodes[4]; };
        void main() {
            Path path;
            path.steps = src[id] & 3;
            path.nodes[path.steps] = id;
            dst[id] = path.nodes[src[id + 1] & 3] + path.steps;
        }"
    ))
    .assert_counts(&[("OpVariable .* Function", 1), ("OpTypeStruct %uint %_arr", 0)]);
}

#[test]
fn a_constant_table_is_set_up_once() {
    snapshot!(compute(
        "const uint primes[4] = uint[](2, 3, 5, 7);
        void main() { dst[id] = primes[id & 3] * primes[src[id] & 3]; }"
    ))
    .assert_counts(&[("OpVariable .* Function %", 1), ("OpStore", 1)]);
}

#[test]
fn a_table_copied_from_a_uniform_buffer_is_read_in_place() {
    let input = compute(
        "layout(binding = 2) uniform Tables { uvec4 rows[24]; };
        void main() { uvec4 copy[24] = rows; dst[id] = copy[id].y; }",
    );
    input.optimize().assert_counts(&[NO_LOCALS]);
}

#[test]
fn a_table_copied_from_a_buffer_that_is_then_written_stays_a_copy() {
    let input = compute(
        "layout(binding = 2) buffer Tables { uint rows[24]; };
        void main() { if (id > 0) return; uint copy[24] = rows; rows[src[0] % 24] = 77; dst[0] = copy[src[0] % 24]; }",
    );
    input.optimize().assert_counts(&[("OpVariable .* Function", 1)]);
}

#[test]
fn an_array_made_of_block_members_is_not_an_index_into_the_block() {
    let input = compute(
        "layout(binding = 2) uniform Corners { uint a, b, c; };
        void main() { uint corners[3] = uint[](a, b, c); dst[id] = corners[id % 3]; }",
    );
    input.optimize().assert_counts(&[("OpVariable .* Function", 1)]);
}

#[test]
fn device_addresses_in_a_struct_keep_their_alignment() {
    let input = compute(
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference, buffer_reference_align = 16) buffer Node { uvec4 value; };
        layout(push_constant) uniform Roots { Node first, second; };
        struct Edge { Node from, to; };
        void follow(Edge edge) { edge.to.value = edge.from.value + 1; }
        void main() { if (id == 0) follow(Edge(first, second)); }",
    );
    input.optimize().assert_counts(&[NO_LOCALS, ("Aligned 16", 2)]);
}

#[test]
fn a_mediump_variable_does_not_lower_the_precision_of_what_is_stored_in_it() {
    let input = compute("void main() { mediump uint small = src[id] / (src[id + 1] | 1); dst[id] = small; }");
    input.optimize().assert_counts(&[NO_LOCALS, ("RelaxedPrecision", 0)]);
}

#[test]
fn locals_that_are_copied_as_memory_become_values() {
    let input = assembly(
        "",
        "",
        "%main = OpFunction %void None %Action
        %entry = OpLabel
        %first = OpVariable %LocalPointer Function %one
        %second = OpVariable %LocalPointer Function
        %slot = OpAccessChain %WordPointer %dst %zero %zero
        OpCopyMemory %second %first
        OpCopyMemory %slot %second
        OpReturn
        OpFunctionEnd",
    );
    input.optimize().assert_counts(&[NO_LOCALS, ("OpStore .* %uint_1$", 1)]);
}
