//! Inlining, and the lowering of returns that it needs.

use super::{assembly, compute, fragment, snapshot};

#[test]
fn a_guard_clause_needs_no_wrapper() {
    snapshot!(compute(
        "void bump(uint i) { if (i > 7) return; dst[i] += 1; }
        void main() { bump(id); }"
    ))
    .assert_counts(&[("OpFunctionCall", 0), ("OpSwitch", 0)]);
}

#[test]
fn a_return_leaves_two_loops_and_skips_what_follows() {
    snapshot!(compute(
        "uint find(uint key) {
            for (uint row = 0; row < src[0] % 5; row++)
                for (uint column = 0; column < 4; column++)
                    if (src[4 * row + column] == key) return row;
            dst[id + 16] = 1;
            return 99;
        }
        void main() { dst[id] = find(id); }"
    ))
    .assert_counts(&[("OpFunctionCall", 0), ("OpVariable .* Function", 0)]);
}

#[test]
fn an_initializer_runs_on_every_call() {
    let input = assembly(
        "",
        "%five = OpConstant %uint 5",
        "%count = OpFunction %void None %Action
        %start = OpLabel
        %tally = OpVariable %LocalPointer Function %five
        %slot = OpAccessChain %WordPointer %dst %zero %zero
        %old = OpLoad %uint %tally
        %word = OpLoad %uint %slot
        %new = OpIAdd %uint %old %word
        OpStore %tally %new
        OpStore %slot %new
        OpReturn
        OpFunctionEnd
        %main = OpFunction %void None %Action
        %entry = OpLabel
        OpBranch %header
        %header = OpLabel
        %trip = OpPhi %uint %zero %entry %next %header
        %call = OpFunctionCall %void %count
        %next = OpIAdd %uint %trip %one
        %more = OpULessThan %bool %next %five
        OpLoopMerge %done %header DontUnroll
        OpBranchConditional %more %header %done
        %done = OpLabel
        OpReturn
        OpFunctionEnd",
    );
    input
        .optimize()
        .assert_counts(&[("OpIAdd .* %uint_5", 1), ("OpPhi", 1)]);
}

#[test]
fn dont_inline_keeps_the_call_but_not_the_clutter() {
    let input = assembly(
        "",
        "",
        "%set = OpFunction %void DontInline %Action
        %start = OpLabel
        %scratch = OpVariable %LocalPointer Function
        OpStore %scratch %one
        %value = OpLoad %uint %scratch
        %slot = OpAccessChain %WordPointer %dst %zero %zero
        OpStore %slot %value
        OpReturn
        OpFunctionEnd
        %main = OpFunction %void None %Action
        %entry = OpLabel
        %call = OpFunctionCall %void %set
        OpReturn
        OpFunctionEnd",
    );
    input
        .optimize()
        .assert_counts(&[("DontInline", 1), ("OpFunctionCall", 1), ("OpVariable .* Function", 0)]);
}

#[test]
fn a_discard_is_not_inlined_into_a_continue_construct() {
    let input = fragment(
        "float advance(float t) { if (t > mask) discard; return t + 1.0; }
        void main() { colour = vec4(0.0); for (float t = 0.0; t < uv.x; t = advance(t)) colour += t; }",
    );
    input.optimize().assert_counts(&[("OpFunctionCall", 1), ("OpKill", 1)]);
}

#[test]
fn optimizing_for_size_keeps_a_large_function_that_is_called_often() {
    let input = compute(
        "uint mixed(uint h) { h ^= h >> 16; h *= 0x7feb352d; h ^= h >> 15; h *= 0x846ca68b; return h ^ h >> 16; }
        void main() { dst[id] = mixed(mixed(mixed(mixed(src[id])))); }",
    );
    let mut options = spvopt::Options::default();
    options.optimize_size = true;
    let small = input.optimize_with(&options);
    small.assert_counts(&[("OpFunctionCall", 4)]);
    assert!(small.words.len() <= input.words.len());
}

#[test]
fn optimizing_for_size_inlines_a_large_function_whose_copies_fold() {
    let input = compute(
        "uint mixed(uint h) { h ^= h >> 16; h *= 0x7feb352d; h ^= h >> 15; h *= 0x846ca68b; return h ^ h >> 16; }
        void main() { dst[id] = mixed(1) + mixed(2) + mixed(3) + mixed(src[id]); }",
    );
    let mut options = spvopt::Options::default();
    options.optimize_size = true;
    input
        .optimize_with(&options)
        .assert_counts(&[("OpFunctionCall", 0), ("OpIMul", 2)]);
}

#[test]
fn a_function_that_a_note_inside_it_names_stays_a_function() {
    let input = crate::support::Shader::assembly(
        r#"OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %notes = OpExtInstImport "NonSemantic.Notes"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %Action = OpTypeFunction %void
        %main = OpFunction %void None %Action
        %entry = OpLabel
        %call = OpFunctionCall %void %noted
        OpReturn
        OpFunctionEnd
        %noted = OpFunction %void None %Action
        %body = OpLabel
        %note = OpExtInst %void %notes 1 %noted
        OpReturn
        OpFunctionEnd"#,
    );
    input
        .inconclusive_because("writes no defined value")
        .optimize()
        .assert_counts(&[("OpFunctionCall", 1)]);
}

#[test]
fn the_only_call_of_a_function_is_copied_with_each_copy_of_its_caller() {
    let input = compute(
        "uint inner(uint x) { if (x > 9) return x - 9; return x * 3; }
        uint outer(uint x) { return inner(x) + 1; }
        void main() { dst[id] = outer(src[id]) ^ outer(src[id + 1]); }",
    );
    input.optimize().assert_counts(&[("OpFunctionCall", 0), ("OpIMul", 2)]);
}

#[test]
fn a_local_does_not_carry_its_value_to_the_next_call() {
    compute(
        "void record(uint i) {
            uint found;
            if (src[i] > 3) found = src[i + 1];
            dst[id + 16] += i;
            if (src[i] > 5) dst[id] += found;
        }
        void main() { for (uint i = 0; i < src[0] % 5; i++) record(i); }",
    )
    .optimize()
    // One for the counter, and one after the branch.
    .assert_counts(&[("OpPhi", 2)]);
}
