// Stores of every component become one store.
// prepare: localize,split,promote,simplify,dce,tidy
// passes: regroup
void main() { uvec2 rows[2]; uint at = id & 1; rows[at].x = 1; rows[at].y = id; dst[id] = rows[at][at]; }

/*
fn %main.0() -> void {
  %rows.1: *Function [u32x2; 2u] = Variable
b0:
  %2: *Input u32 = AccessChain %gl_GlobalInvocationID.3 0u
  %4: u32 = Load %2
  %5: u32 = BitwiseAnd %4 1u
  %6: *Function u32 = AccessChain %rows.1 %5 0u
  Store %6 1u
  %7: *Function u32 = AccessChain %rows.1 %5 1u
  Store %7 %4
  %8: *Function u32 = AccessChain %rows.1 %5 %5
  %9: u32 = Load %8
  %10: *StorageBuffer u32 = AccessChain %11 0 %4
  Store %10 %9
  Return
}

-- becomes --

fn %main.0() -> void {
  %rows.1: *Function [u32x2; 2u] = Variable
b0:
  %2: *Input u32 = AccessChain %gl_GlobalInvocationID.3 0u
  %4: u32 = Load %2
  %5: u32 = BitwiseAnd %4 1u
  %6: *Function u32 = AccessChain %rows.1 %5 0u
  %7: *Function u32 = AccessChain %rows.1 %5 1u
  %8: u32x2 = CompositeConstruct 1u %4
  %9: *Function u32x2 = AccessChain %rows.1 %5
  Store %9 %8
  %10: *Function u32 = AccessChain %rows.1 %5 %5
  %11: u32 = Load %10
  %12: *StorageBuffer u32 = AccessChain %13 0 %4
  Store %12 %11
  Return
}
*/
