// Six operations would run on both sides, but not with three selects more. Selects alone replace any branch.
// prepare: localize,split,promote,simplify,dce,tidy
// passes: if-convert
void main() {
    uvec3 v = uvec3(id, src[0], src[1]);
    if (id > 3) v = v * v + v;
    uvec4 a = v.xyzx, b = v.zzyy, c = v.yxxz;
    if (id > 7) { a = b; b = c; c = v.xxxx; }
    dst[id] = (a + b * c).x;
}

/*
fn %main.0() -> void {
b0: selection, merge b2
  %1: *Input u32 = AccessChain %gl_GlobalInvocationID.2 0u
  %3: u32 = Load %1
  %4: *StorageBuffer u32 = AccessChain %5 0 0
  %6: u32 = Load %4
  %7: *StorageBuffer u32 = AccessChain %5 0 1
  %8: u32 = Load %7
  %9: u32x3 = CompositeConstruct %3 %6 %8
  %10: bool = UGreaterThan %3 3u
  BranchConditional %10 -> b1, b2
  b1:
    %11: u32x3 = IMul %9 %9
    %12: u32x3 = IAdd %11 %9
    Branch -> b2
b2: selection, merge b4
  %13: u32x3 = Phi b0:%9 b1:%12
  %14: u32x4 = VectorShuffle %13 %13 #0 #1 #2 #0
  %15: u32x4 = VectorShuffle %13 %13 #2 #2 #1 #1
  %16: u32x4 = VectorShuffle %13 %13 #1 #0 #0 #2
  %17: bool = UGreaterThan %3 7u
  BranchConditional %17 -> b3, b4
  b3:
    %18: u32x4 = VectorShuffle %13 %13 #0 #0 #0 #0
    Branch -> b4
b4:
  %19: u32x4 = Phi b2:%14 b3:%15
  %20: u32x4 = Phi b2:%15 b3:%16
  %21: u32x4 = Phi b2:%16 b3:%18
  %22: u32x4 = IMul %20 %21
  %23: u32x4 = IAdd %19 %22
  %24: u32 = CompositeExtract %23 #0
  %25: *StorageBuffer u32 = AccessChain %26 0 %3
  Store %25 %24
  Return
}

-- becomes --

fn %main.0() -> void {
b0: selection, merge b2
  %1: *Input u32 = AccessChain %gl_GlobalInvocationID.2 0u
  %3: u32 = Load %1
  %4: *StorageBuffer u32 = AccessChain %5 0 0
  %6: u32 = Load %4
  %7: *StorageBuffer u32 = AccessChain %5 0 1
  %8: u32 = Load %7
  %9: u32x3 = CompositeConstruct %3 %6 %8
  %10: bool = UGreaterThan %3 3u
  BranchConditional %10 -> b1, b2
  b1:
    %11: u32x3 = IMul %9 %9
    %12: u32x3 = IAdd %11 %9
    Branch -> b2
b2:
  %13: u32x3 = Phi b0:%9 b1:%12
  %14: u32x4 = VectorShuffle %13 %13 #0 #1 #2 #0
  %15: u32x4 = VectorShuffle %13 %13 #2 #2 #1 #1
  %16: u32x4 = VectorShuffle %13 %13 #1 #0 #0 #2
  %17: bool = UGreaterThan %3 7u
  %18: u32x4 = VectorShuffle %13 %13 #0 #0 #0 #0
  %19: u32x4 = Select %17 %15 %14
  %20: u32x4 = Select %17 %16 %15
  %21: u32x4 = Select %17 %18 %16
  Branch -> b3
b3:
  %22: u32x4 = IMul %20 %21
  %23: u32x4 = IAdd %19 %22
  %24: u32 = CompositeExtract %23 #0
  %25: *StorageBuffer u32 = AccessChain %26 0 %3
  Store %25 %24
  Return
}
*/
