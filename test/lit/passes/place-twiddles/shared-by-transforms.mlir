// Each phase has its twiddles once, at the start of the body, however many transforms use them.
// DEFINE: %{place} = ringsmith-opt "%S/../Inputs/key-switch.mlir" --schedule=- \
// DEFINE:   --passes-before=tile-place-twiddles --tile-place-twiddles
// RUN: echo '{"passes": [2, 8], "register_bits": 3}' | %{place} | FileCheck "%s"
// RUN: echo '{"passes": [2, 8], "register_bits": 3, "twiddle_path": "registers"}' | %{place} \
// RUN:   | FileCheck "%s" --check-prefix=REGISTERS
// RUN: echo '{"passes": [2, 8], "twiddle_path": "direct"}' | %{place} | not grep tile.twiddles

// CHECK: %[[LAST:.*]] = tile.twiddles 0 to 3 {{.*}} in %{{.*}} {generated}
// CHECK: tile.loop
// CHECK: tile.stages 0 to 3 {{.*}} by %[[LAST]]

// Only in the last phase has each thread twiddles of its own.
// REGISTERS: tile.twiddles 3 to 6 {{.*}} in %
// REGISTERS-NEXT: tile.twiddles 0 to 3 {{.*}}inRegisters
