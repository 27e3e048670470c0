// Each call is a copy of the callee's dispatches. The first call writes the workspace (-2), and the
// second the output (1).
// RUN: ringsmith-opt "%S/../Inputs/calls.mlir" --passes-before=tile-distribute --tile-distribute \
// RUN:   | FileCheck "%s"

// CHECK: calls = [#thread.call<function = "step", first = 1, count = 2>, #thread.call<function = "step", first = 3, count = 2>]
// CHECK-COUNT-2: thread.dispatch @product
// CHECK-NEXT: thread.dispatch @automorphism {{.*}}after = array<i32: 1>, bases = array<i32: {{[^>]*}}, -2>
// CHECK-NEXT: thread.dispatch @product {{.*}}after = array<i32: 2>
// CHECK-NEXT: thread.dispatch @automorphism {{.*}}after = array<i32: 3>, bases = array<i32: {{[^>]*}}, 1>
