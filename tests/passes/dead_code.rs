//! What is removed as dead, and what only looks it.

use super::{compute, snapshot};

#[test]
fn a_loop_that_feeds_nothing_goes_with_its_variables() {
    snapshot!(compute(
        "void main() {
            uint history[8];
            for (uint i = 0; i < src[0] % 8; i++) history[i] = src[i];
            dst[id] = 1;
        }"
    ))
    .assert_counts(&[("OpLoopMerge", 0), ("OpVariable .* Function", 0)]);
}

#[test]
fn a_component_that_is_never_read_is_not_computed() {
    snapshot!(compute(
        "void main() { uvec2 pair = uvec2(src[id], bitCount(id)) * 3; dst[id] = pair.x; }"
    ))
    .assert_counts(&[("OpBitCount", 0)]);
}

#[test]
fn a_vector_that_is_shuffled_only_into_unread_components_is_not_computed() {
    let input = compute(
        "void main() {
            uvec4 colour = uvec4(src[id], src[id + 1], src[id + 2], src[id + 3]) * id;
            colour.xyz = bitfieldReverse(colour.zyx);
            dst[id] = min(colour, uvec4(id)).w;
        }",
    );
    input
        .optimize()
        .assert_counts(&[("OpBitReverse|OpVectorShuffle|OpUndef", 0)]);
}

#[test]
fn a_flag_goes_with_the_last_branch_that_tests_it() {
    let input = compute(
        "void fill() {
            if (id > 12) return;
            for (uint i = 0; i < src[0] % 8; i++) { if (src[i] == id) return; dst[id] += i; }
        }
        void main() { fill(); }",
    );
    input.optimize().assert_counts(&[("OpPhi %bool", 0)]);
}

#[test]
fn an_atomic_happens_whether_or_not_its_result_is_read() {
    let input = compute("void main() { if (src[id] > 3) { uint unused = atomicAdd(dst[0], 1); } }");
    input.optimize().assert_order(&["OpBranchConditional", "OpAtomicIAdd"]);
}

#[test]
fn a_printf_stays_and_hinders_nothing() {
    let input = compute(
        "#extension GL_EXT_debug_printf : require
        void main() { uint square = id * id; debugPrintfEXT(\"%u\", square); dst[id] = id + 0; }",
    );
    input
        .optimize()
        .assert_counts(&[("OpIMul", 1), ("OpExtInst %void", 1), ("OpIAdd", 0), ("Function$", 0)]);
}

#[test]
fn shared_memory_that_is_never_read_goes_but_its_barrier_stays() {
    let input = compute(
        "#extension GL_KHR_memory_scope_semantics : require
        #pragma use_vulkan_memory_model
        shared uint unread[16], counted;
        void main() { unread[id] = src[id]; if (id == 0) counted = 0; barrier(); dst[id] = min(atomicAdd(counted, 0), 1); }",
    );
    input
        .optimize()
        .assert_counts(&[("OpVariable .* Workgroup", 1), ("OpStore", 2), ("OpControlBarrier", 1)]);
}

#[test]
fn workgroup_blocks_overlay_each_other_so_none_is_unread() {
    let input = compute(
        "#extension GL_EXT_shared_memory_block : require
        shared Words { uint words[16]; };
        shared Pairs { uvec2 pairs[8]; };
        void main() { words[id] = src[id]; barrier(); dst[id] = pairs[id / 2].y; }",
    );
    input.optimize().assert_counts(&[("OpStore", 2)]);
}
