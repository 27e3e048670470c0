// A kernel may start before the last has ended, so it touches no operand before it has waited.
// RUN: echo '{"passes": [8]}' | ringsmith-opt "%S/../Inputs/multiply.mlir" --schedule=- \
// RUN:   --passes-before=tile-distribute --tile-distribute | FileCheck "%s"

// CHECK-LABEL: thread.kernel @ntt_product_intt
// CHECK-NOT: {{thread.read global|thread.write global}}
// CHECK: thread.await
// CHECK: thread.read global
