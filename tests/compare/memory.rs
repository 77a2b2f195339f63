//! Layouts, aliasing, barriers, races and atomics.

use spvopt::compare::{Reason, Verdict};

use super::Template;

#[test]
fn a_missing_barrier_is_seen() {
    let template = Template::compute(64, "shared uint tile[64];");
    let with_barrier = "tile[i] = n; barrier(); u = tile[i ^ 1];";
    template.assert_same(with_barrier, "u = items[i ^ 1].n;");
    assert_eq!(
        template
            .difference(with_barrier, "tile[i] = n; u = tile[i ^ 1];")
            .values[1],
        "undefined"
    );
}

#[test]
fn a_subgroup_barrier_orders_only_its_subgroup() {
    let template = Template::compute(64, "shared uint tile[64];");
    let exchange = |barrier, distance| format!("tile[i] = n; {barrier}(); u = tile[i ^ {distance}];");
    template.assert_same(&exchange("barrier", 1), &exchange("subgroupBarrier", 1));
    template.difference(
        &exchange("barrier", 32),
        &format!("{} subgroupElect();", exchange("subgroupBarrier", 32)),
    );
}

#[test]
fn what_a_race_could_change_is_not_compared() {
    let template = Template::compute(8, "shared uint word;");
    template.assert_same(
        "word = n; u = word; f = x; barrier();",
        "word = n; u = n; f = x; barrier();",
    );
    let report = template.compare("u = word; word = n; barrier();", "u = 0; barrier();");
    assert_eq!(
        report.verdict,
        Verdict::Inconclusive(Reason::UndefinedBehaviour("has a data race"))
    );
}

#[test]
fn a_racy_shader_is_still_tested_with_one_invocation() {
    Template::compute(8, "").difference("ints[0] += n;", "ints[0] -= n;");
}

#[test]
fn buffers_may_be_bound_twice_unless_restrict() {
    let declarations = |qualifier| {
        format!("layout(binding = 3) {qualifier} buffer P {{ uint p; }}; layout(binding = 4) buffer Q {{ uint q; }};")
    };
    let (reloaded, forwarded) = ("p = 1; q = 2; u = p;", "p = 1; q = 2; u = 1;");
    Template::compute(1, &declarations("")).difference(reloaded, forwarded);
    Template::compute(1, &declarations("restrict")).assert_same(reloaded, forwarded);
    Template::compute(1, &declarations(""))
        .with(|settings| settings.alias_buffers = false)
        .assert_same(reloaded, forwarded);
}

#[test]
fn offsets_and_strides_follow_the_decorations() {
    let template = Template::compute(
        1,
        "layout(binding = 3, std140, row_major) buffer Laid { float first; mat2x3 rows; float padded[2]; };
        layout(binding = 3) buffer Plain { float words[]; };",
    );
    template.assert_same(
        "mat2x3 whole = rows; f = whole[1][2] - rows[1][0]; padded[1] = x;",
        "f = words[13] - words[5]; words[20] = x;",
    );
}

#[test]
fn an_extra_store_is_seen() {
    let difference = Template::compute(1, "").difference("u = n;", "u = n; ints[5] = 1000;");
    assert_eq!(
        (difference.output.as_str(), difference.values[1].as_str()),
        ("byte 20 of set 0, binding 1", "1000 (0x000003e8)")
    );
}

#[test]
fn device_addresses_are_followed() {
    let template = Template::compute(
        1,
        "#extension GL_EXT_buffer_reference : enable
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Root { Node root; };",
    );
    template.assert_same(
        "root.next.value = n; u = root.next.value;",
        "u = n; root.next.value = n;",
    );
    template.difference("u = root.next.value;", "u = root.value;");
}

#[test]
fn atomics_may_be_reached_in_another_order() {
    let template = Template::compute(16, "");
    let (up, down) = ("f = atomicAdd(ints[0], 1);", "f = atomicAdd(ints[0], 2);");
    let [original, swapped] = [
        format!("if (n > 1) {up} else {down}"),
        format!("if (n <= 1) {down} else {up}"),
    ];
    template.assert_same(&original, &swapped);
    template.difference(&original, up);
    let report = template.compare(&format!("subgroupElect(); {original}"), &swapped);
    assert_eq!(report.verdict, Verdict::Inconclusive(Reason::OrderOfAtomics));
}

#[test]
fn a_storage_image_is_memory() {
    let template = Template::compute(4, "layout(binding = 3, r32ui) uniform uimage2D image;");
    let (store, load) = (
        "imageStore(image, ivec2(i, 0), uvec4(n));",
        "u = imageLoad(image, ivec2(i, 0)).x;",
    );
    template.assert_same(&format!("{store} {load}"), &format!("{store} u = n;"));
    template.difference(&format!("{store} {load}"), &format!("{load} {store}"));
    assert_eq!(template.difference(store, "").output, "a texel of set 0, binding 3");
}

#[test]
fn a_large_index_into_descriptors_reaches_no_other_variable() {
    let tables = "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 3) restrict buffer Table { uint words[]; } tables[];";
    let template = Template::compute(1, tables);
    let store = "for (uint k = 1; k < 4; k++) tables[4096 * k].words[0] = m;";
    template.assert_same(
        &format!("tables[0].words[1] = 0; u = n; {store} f = float(u);"),
        &format!("tables[0].words[1] = 0; u = n; f = float(n); {store}"),
    );
}
