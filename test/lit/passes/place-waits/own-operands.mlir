// The key product of the data limbs sinks into the last launch. The launch before that writes none
// of its operands, so only the ModDown after it waits.
// DEFINE: %{place} = ringsmith-opt "%S/../Inputs/whole-key-switch.mlir" --storage=u32 \
// DEFINE:   --passes-before=tile-place-waits --tile-place-waits
// RUN: %{place} | FileCheck "%s"
// RUN: %{place} --target=sm_80 | FileCheck "%s" --check-prefix=OLD

// CHECK: tile.loop
// CHECK: tile.staged_mix
// CHECK: tile.loop
// CHECK-NOT: {{tile.store|tile.body}}
// CHECK: tile.wait
// CHECK-NEXT: tile.load

// OLD: tile.body
// OLD-NOT: tile.wait
