// A small launch reads its twiddles before it waits, and its operands afterwards.
// DEFINE: %{options} =
// DEFINE: %{hoist} = ringsmith-opt "%S/../Inputs/multiply.mlir" --schedule=- %{options} \
// DEFINE:   --passes-before=tile-read-tables-early --tile-read-tables-early
// RUN: echo '{"twiddle_path": "direct"}' | %{hoist} | FileCheck "%s"

// CHECK-LABEL: thread.kernel @ntt_product_intt
// CHECK-NOT: {{thread.await|thread.read global}}
// CHECK: thread.read table {{.*}} {early}
// CHECK-NOT: thread.read global
// CHECK: thread.await
// CHECK: thread.read global

// An older chip starts no kernel early.
// REDEFINE: %{options} = --target=sm_80
// RUN: echo '{}' | %{hoist} | not grep early
