// A GPU that the table lacks gets the nearest lower target of its generation.
// DEFINE: %{compile} = ringsmith-compile "%S/../passes/Inputs/multiply.mlir"
// RUN: %{compile} --target=sm_88 --emit=ptx | FileCheck "%s" -DCHIP=sm_87
// RUN: %{compile} --target=sm_107 --emit=ptx | FileCheck "%s" -DCHIP=sm_103
// RUN: not %{compile} --target=sm_61 2>&1 | FileCheck "%s" --check-prefix=OLD

// CHECK: .target [[CHIP]]
// OLD: the target sm_61 is not one of

// One without a description of its own gets the nearest.
// RUN: %{compile} --target=sm_103 --emit=description | FileCheck "%s" --check-prefix=NEAREST
// RUN: %{compile} --target=sm_110 --emit=description | FileCheck "%s" --check-prefix=NEAREST

// NEAREST: b200
