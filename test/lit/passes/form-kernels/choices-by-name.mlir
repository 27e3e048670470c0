// A schedule's choice for one kernel leaves the others of its pass alone.
// DEFINE: %{compile} = ringsmith-opt "%S/../Inputs/multiply.mlir" --schedule=- \
// DEFINE:   --passes-before=tile-plan-buffers
// RUN: echo '{"passes": [4, 4], "register_cap": 64, \
// RUN:   "kernels": [{"name": "intt_columns", "register_cap": 96}]}' | %{compile} | FileCheck "%s"
// RUN: echo '{"kernels": [{"name": "ntt_diagonals"}]}' | not %{compile} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=UNKNOWN

// CHECK: kernel = "ntt_columns", registerCap = 64
// CHECK: kernel = "intt_columns", registerCap = 96

// UNKNOWN: names "ntt_diagonals", which is no kernel
