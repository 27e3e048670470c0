// The callee takes the first limb of the workspace, so the values that outlast a call lie beyond it.
// RUN: ringsmith-opt "%S/../Inputs/calls.mlir" --passes-before=tile-plan-buffers \
// RUN:   --tile-plan-buffers | FileCheck "%s"

// CHECK-LABEL: tile.program "step"
// CHECK: tile.workspace : !tile.buffer<1>
// CHECK-LABEL: tile.program "main"
// CHECK: %[[WORKSPACE:.*]] = tile.workspace : !tile.buffer<3>
// CHECK-NOT: tile.view %[[WORKSPACE]] at 0
