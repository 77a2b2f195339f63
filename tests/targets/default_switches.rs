//! For Adreno, no switch has only a default.

use crate::support::Shader;

#[test]
fn breaks_from_any_depth_become_flags() {
    for functions in [
        // Returns from nested branches, with a value that is computed on the way past them.
        "uint f() { uint x = id; if (src[0] > 2) { x = src[id] / 3; if (x > 1) return x; dst[id + 16] = x; } return src[x & 7]; }",
        // A return from a loop, and a loop right after the branch that returns.
        "uint f() {
            if (src[1] > 1) { for (uint i = 0; i < src[0] % 5; i++) if (src[i] > id) return i; dst[id + 16] = 1; }
            uint x = id;
            do { x += 3; } while (x < src[2] % 32);
            return x;
        }",
        // A switch on a constant, with a break from two levels down and a continue of the loop around it.
        "uint f() {
            uint x = 0, mode = 1;
            for (uint i = 0; i < src[0] % 4 + 1; i++) {
                switch (mode) {
                case 0: x = 9; break;
                case 1: if (src[i] > 1) { if (src[id] > 3) break; if (id == i) continue; dst[id + 16] = x; } x += 2;
                }
                x *= 3;
            }
            return x;
        }",
        // A loop that runs once.
        "uint f() { uint x = 1; do { if (id > 2) { if (src[id] > 2) break; dst[id + 16] = 4; } x = src[3]; } while (false); return x; }",
    ] {
        let input = Shader::glsl(
            "comp",
            &format!(
                "#version 460
            layout(local_size_x = 16) in;
            layout(binding = 0) readonly buffer Src {{ uint src[]; }};
            layout(binding = 1) buffer Dst {{ uint dst[]; }};
            #define id gl_LocalInvocationIndex
            {functions}
            void main() {{ dst[id] = f(); }}"
            ),
        );
        input
            .optimize_as("--skip-pass nested-breaks")
            .assert_counts(&[(r"OpSwitch \S+ \S+$", 1)]);
        input
            .optimize_as("--target adreno")
            .assert_counts(&[("OpSwitch|OpVariable .* Function", 0)]);
    }
}
