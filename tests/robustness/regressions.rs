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
