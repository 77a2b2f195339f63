//! Tables of constant vectors, which lose the components that are the same throughout.

use super::compute;
use crate::support::Shader;

const ALL_COMPONENTS: &str = "row.x + row.y * 100 + row.z * 10000 + row.w * 1000000";

/// `row` makes a `uvec4` of its number `#`.
fn with_table(length: u32, row: &str, body: &str, result: &str) -> Shader {
    let rows: Vec<String> = (0..length).map(|index| row.replace('#', &index.to_string())).collect();
    compute(&format!(
        "void main() {{
            uvec4 table[] = uvec4[]({});
            {body}
            uvec4 row = table[src[id] % {length}];
            dst[id] = {result};
        }}",
        rows.join(", ")
    ))
}

#[test]
fn only_the_components_that_differ_are_kept() {
    for (row, kept) in [
        ("uvec4(#, # % 3, 2 * #, 1)", "v3uint"),
        ("uvec4(7, #, 5, # / 15)", "v2uint"),
        ("uvec4(7, 5, #, 1)", "uint"),
    ] {
        let output = with_table(16, row, "", ALL_COMPONENTS).optimize_as("--target apple");
        output.assert_counts(&[("OpTypeArray", 1), (&format!("OpTypeArray %{kept} "), 1)]);
    }
}

#[test]
fn a_table_stays_if_it_is_short_or_written_or_read_by_component() {
    for (length, body) in [
        (4, ""),
        (16, "table[src[0] % 16] = uvec4(9);"),
        (16, "dst[id + 16] = table[id % 16][src[0] % 4];"),
    ] {
        let output =
            with_table(length, "uvec4(#, # % 3, 2 * #, 1)", body, ALL_COMPONENTS).optimize_as("--target apple");
        output.assert_counts(&[("OpTypeArray", 1), ("OpTypeArray %v4uint ", 1)]);
    }
}

#[test]
fn with_no_target_a_component_goes_only_if_nothing_reads_it() {
    for (result, kept) in [(ALL_COMPONENTS, "v4uint"), ("row.x + row.y * row.z", "v3uint")] {
        let input = with_table(16, "uvec4(#, # % 3, 2 * #, 1)", "", result);
        for flags in ["", "--target nvidia"] {
            input
                .optimize_as(flags)
                .assert_counts(&[(&format!("OpTypeArray %{kept} "), 1)]);
        }
    }
}
