// A turn of a small launch loads its key with its digit, and not after the digit's transform.
// RUN: echo '{"passes": [2, 8], "register_bits": 2}' \
// RUN:   | ringsmith-opt "%S/../Inputs/key-switch.mlir" --schedule=- \
// RUN:     --passes-before=tile-hoist-loads --tile-hoist-loads | FileCheck "%s"

// CHECK: tile.loop
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.load
// CHECK-NEXT: tile.stages
