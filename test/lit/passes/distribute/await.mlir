// A kernel may start before the last has ended, so it touches no operand before it has waited.
// RUN: echo '{"passes": [8]}' | ringsmith-opt "%S/../Inputs/multiply.mlir" --schedule=- \
// RUN:   %{before:tile-distribute} --tile-distribute | FileCheck "%s"

// CHECK-LABEL: func.func @kernel_0
// CHECK-NOT: {{tile.read global|tile.write global}}
// CHECK: tile.await
// CHECK: tile.read global
