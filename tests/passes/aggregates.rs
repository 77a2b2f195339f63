//! Structs and arrays that are copied out of buffers, or passed around whole.

use super::compute;

const LOCAL: &str = r"OpVariable \S+ Function";
const MESHES: &str = "struct Mesh { uint first; uint levels[8]; };
    layout(binding = 2) buffer Meshes { Mesh meshes[]; };";

#[test]
fn a_copy_of_a_storage_buffer_is_read_in_place_until_a_write() {
    let read = "x += mesh.levels[src[x & 15] & 7];";
    let write = "meshes[id].levels[3] = x;";
    for (body, locals) in [
        (format!("{read} {write}"), 0),
        (format!("{write} {read}"), 1),
        (format!("barrier(); {read}"), 1),
        (format!("for (uint i = 0; i < (id & 3); i++) {{ {read} }} {write}"), 0),
        (format!("for (uint i = 0; i < (id & 3); i++) {{ {read} {write} }}"), 1),
    ] {
        let input = compute(&format!(
            "{MESHES} void main() {{ Mesh mesh = meshes[id]; uint x = id; {body} dst[id] = x; }}"
        ));
        input.optimize().assert_counts(&[(LOCAL, locals)]);
    }
}

#[test]
fn an_array_of_another_arrays_elements_in_order_is_that_array() {
    for (elements, locals) in [
        ("e[0], e[1], e[2]", 0),
        ("e[0], e[2], e[1]", 1),
        ("e[0], e[1], other", 1),
    ] {
        let input = compute(&format!(
            "layout(binding = 2) uniform Palette {{ uvec4 e[4]; uvec4 other; }};
            void main() {{ uvec4 copy[3] = uvec4[]({elements}); dst[id] = copy[src[id] % 3].y; }}"
        ));
        input.optimize().assert_counts(&[(LOCAL, locals)]);
    }
}

#[test]
fn only_the_member_that_is_used_is_loaded_and_before_it_changes() {
    let input = compute(&format!(
        "{MESHES} void main() {{ Mesh mesh = meshes[id]; meshes[id].levels[5] = 1; dst[id] = mesh.levels[5]; }}"
    ));
    input.optimize().assert_counts(&[("OpLoad %(Mesh|_arr)", 0)]);
}

#[test]
fn a_member_behind_a_device_address_has_its_own_alignment() {
    let input = compute(
        "#extension GL_EXT_buffer_reference : require
        struct Quad { uint a, b, c, d; };
        layout(buffer_reference, buffer_reference_align = 16) buffer Holder { Quad quad; };
        layout(push_constant) uniform Push { Holder holder; };
        void main() { Quad quad = holder.quad; dst[id] = quad.b + quad.c; }",
    );
    input
        .optimize()
        .assert_counts(&[("OpLoad %uint .* Aligned 4", 1), ("OpLoad %uint .* Aligned 8", 1)]);
}

#[test]
fn nested_structs_are_chosen_member_by_member() {
    let input = compute(
        "struct Id { uint low, high; };
        struct Hit { uint depth; Id which; };
        Hit nearer(Hit a, Hit b) { if (a.depth < b.depth) return a; return b; }
        void main() {
            Hit best = Hit(src[id], Id(9, id));
            for (uint i = 0; i < (src[0] & 7); i++) best = nearer(best, Hit(src[i], Id(i, 1)));
            dst[id] = best.depth + best.which.low * best.which.high;
        }",
    );
    input
        .optimize()
        .assert_counts(&[("Op(Phi|Select|CompositeConstruct) %(Hit|Id)", 0)]);
}

#[test]
fn a_loop_over_an_iterator_is_a_counted_loop() {
    let input = compute(
        "struct Maybe { uint some, value; };
        Maybe next(inout uint at) { if (at >= 16) return Maybe(0, 0); at++; return Maybe(1, at - 1); }
        void main() {
            uint at = 0, hash = 0;
            while (true) { Maybe item = next(at); if (item.some == 0) break; hash = hash * 3 + src[item.value]; }
            dst[id] = hash;
        }",
    );
    input
        .optimize()
        .assert_counts(&[("OpBranchConditional", 1), ("OpSelect ", 0), ("OpPhi", 2)]);
}

#[test]
fn a_member_is_loaded_where_it_is_extracted_unless_it_may_have_changed() {
    // glslang passes a `const` parameter as a value.
    let extracting_after = |between: &str| {
        compute(&format!(
            "struct Item {{ uint a, b, c, d; }}; layout(binding = 2) buffer Items {{ Item list[]; }} items;
            uint f(const Item item) {{ uint x = id * 77; {between} return x + item.c; }}
            void main() {{ dst[id] = f(items.list[id]); }}"
        ))
        .optimize()
    };
    extracting_after("").assert_order(&["OpIMul", "OpAccessChain .* %items"]);
    extracting_after("items.list[id].c = x;").assert_order(&["OpAccessChain .* %items", "OpIMul"]);
}
