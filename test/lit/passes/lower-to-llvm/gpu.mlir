// RUN: ringsmith-opt "%s" --target=sm_90 --tile-lower-to-llvm \
// RUN:   | FileCheck "%s" --check-prefixes=CHECK,OVERLAP --implicit-check-not=tile.
// RUN: ringsmith-opt "%s" --target=sm_80 --tile-lower-to-llvm \
// RUN:   | FileCheck "%s" --implicit-check-not=griddepcontrol

// CHECK: llvm.mlir.global internal constant @{{.*}}(dense<[97, 193]> {{.*}}addr_space = 4
// CHECK: llvm.func ptx_kernelcc @kernel({{.*}}["nvvm.reqntid", "64"], ["nvvm.maxnreg", "80"]
thread.kernel @kernel threads 64 attributes {argumentCount = 1, registerCap = 80} {
  // CHECK: llvm.nvvm.read.ptx.sreg.ctaid.y
  %row = thread.block_id 1
  %q = thread.lookup %row in [97, 193] : i64
  %address = thread.argument %row + 0 : i64
  // OVERLAP: llvm.nvvm.bar.warp.sync
  // OVERLAP-NEXT: llvm.nvvm.griddepcontrol.wait
  thread.await
  // CHECK: llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr<1> -> vector<2xi64>
  %words:2 = thread.read global %address + 0 : i64 -> i64, i64
  // CHECK: llvm.store {{.*}} !llvm.ptr<3>
  thread.write shared %row + 0, %q : i32, i64
  // CHECK: llvm.nvvm.bar.warp.sync
  thread.barrier warp
  // CHECK: llvm.nvvm.barrier.cta.sync
  thread.barrier block
}
