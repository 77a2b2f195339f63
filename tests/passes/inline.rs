use crate::support::Shader;

#[test]
fn a_guard_clause_needs_no_wrapper() {
    let input = Shader::glsl(
        "comp",
        "#version 450
        layout(binding = 0) buffer Data { uint data[]; };
        void bump(uint i) { if (i > 7) return; data[i] += 1; }
        void main() { bump(gl_GlobalInvocationID.x); }",
    );
    let output = input.optimize();
    output.assert_counts(&[("OpFunctionCall", 0), ("OpSwitch", 0)]).assert_order(&["OpBranchConditional", "OpStore"]);
    insta::assert_snapshot!(input.beside(&output));
}
