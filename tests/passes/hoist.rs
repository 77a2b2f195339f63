//! Hoisting out of loops.

use super::{compute, snapshot};

const SIZES: &str = "layout(push_constant) uniform Sizes { uint width, height; float gain; uint table[4]; };";

#[test]
fn a_stride_is_computed_once_for_all_loops() {
    snapshot!(compute(&format!(
        "{SIZES} void main() {{
            for (uint i = 0; i < (src[0] & 3); i++) if (src[i] > 2) dst[id] += width / 4 * i;
            for (uint i = 0; i < (src[1] & 3); i++) dst[id] ^= width / 4;
        }}"
    )))
    .assert_counts(&[("OpUDiv", 1)])
    .assert_order(&["OpUDiv", "OpLoopMerge"]);
}

#[test]
fn what_could_trap_or_would_take_a_vector_register_stays() {
    let input = compute(&format!(
        "{SIZES} void main() {{
            for (uint i = 0; i < (src[0] & 3); i++)
                if (height != 0 && width < 4) dst[id] += width / height + table[width] + uint(gain * gain) + id * id;
        }}"
    ));
    let output = input.optimize();
    for inst in ["OpUDiv", "OpAccessChain .* %int_3 ", "OpFMul", "OpIMul"] {
        output.assert_order(&["OpLoopMerge", inst]);
    }
}
