//! Valid modules that the fuzzer or the generator has shown a pass to get wrong, each reduced.

use crate::support::Shader;

#[test]
fn a_branch_whose_arms_both_break_does_not_name_one_label_twice() {
    let shader = Shader::assembly(
        r#"
        OpCapability Shader
        OpExtension "SPV_KHR_maximal_reconvergence"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %shared
        OpExecutionMode %main LocalSize 1 1 1
        OpExecutionMode %main MaximallyReconvergesKHR
        %void = OpTypeVoid
        %bool = OpTypeBool
        %pointer = OpTypePointer Workgroup %bool
        %shared = OpVariable %pointer Workgroup
        %flag = OpSpecConstantTrue %bool
        %procedure = OpTypeFunction %void
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        OpBranch %header
        %header = OpLabel
        %leaves = OpLoad %bool %shared Volatile
        OpLoopMerge %done %latch None
        OpBranchConditional %leaves %choice %latch
        %choice = OpLabel
        OpSelectionMerge %never None
        OpBranchConditional %flag %done %arm
        %arm = OpLabel
        OpBranch %done
        %never = OpLabel
        OpUnreachable
        %latch = OpLabel
        OpStore %shared %flag Volatile
        OpBranch %header
        %done = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    shader.optimize().assert_counts(&[("OpBranchConditional", 1), ("OpSelectionMerge", 0)]);
}

/// Rules take it that the operands of arithmetic are of one kind, and may swap them.
#[test]
fn arithmetic_that_mixes_long_and_short_vectors_passes_through() {
    let module = r#"
        OpCapability Shader
        OpCapability LongVectorEXT
        OpExtension "SPV_EXT_long_vector"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %shared
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %two = OpConstant %uint 2
        %short = OpTypeVector %uint 2
        %long = OpTypeVectorIdEXT %uint %two
        %twos = OpConstantComposite %long %two %two
        %pointer = OpTypePointer Workgroup %short
        %shared = OpVariable %pointer Workgroup
        %procedure = OpTypeFunction %void
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        %old = OpLoad %short %shared Volatile
        %new = MIXED
        OpStore %shared %new Volatile
        OpReturn
        OpFunctionEnd"#;
    for mixed in ["OpIMul %short %twos %old", "OpIMul %short %old %twos", "OpShiftLeftLogical %short %old %twos"] {
        let words = Shader::assembly(&module.replace("MIXED", mixed)).words;
        let unchanged = spvopt::optimize(&words, &spvopt::Options::default()).unwrap();
        assert!(unchanged.words == words && unchanged.warning.is_some(), "{mixed}");
    }
}

#[test]
fn an_endless_loop_in_a_continue_construct_leaves_the_outer_back_edge() {
    let shader = Shader::assembly(
        r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %shared
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %bool = OpTypeBool
        %pointer = OpTypePointer Workgroup %bool
        %shared = OpVariable %pointer Workgroup
        %true = OpConstantTrue %bool
        %procedure = OpTypeFunction %void
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        OpBranch %outer
        %outer = OpLabel
        %stays = OpLoad %bool %shared Volatile
        OpLoopMerge %done %continue None
        OpBranchConditional %stays %continue %done
        %continue = OpLabel
        OpBranch %inner
        %inner = OpLabel
        OpLoopMerge %latch %spin None
        OpBranchConditional %true %spin %latch
        %spin = OpLabel
        OpStore %shared %true Volatile
        OpBranch %inner
        %latch = OpLabel
        OpBranch %outer
        %done = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    shader.optimize().assert_counts(&[("OpLoopMerge", 2), ("OpUnreachable", 0)]);
}
