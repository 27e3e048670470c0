// A call has a launch of its own, and a callee shares the body of its square with its caller.
// RUN: ringsmith-opt "%S/../Inputs/calls.mlir" --passes-before=tile-fuse --tile-fuse | FileCheck "%s"

// CHECK-LABEL: tile.program "step"
// CHECK: tile.instance @[[SQUARE:body.[0-9]+]]
// CHECK-LABEL: tile.program "main"
// CHECK: tile.instance @[[SQUARE]]
// CHECK: tile.launch
// CHECK-NEXT: tile.call "step"
// CHECK-NEXT: {{^ *[}]$}}
