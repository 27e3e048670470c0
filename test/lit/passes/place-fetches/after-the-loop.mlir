// The last turn fetches the ModDown that follows the loop, so it must wait for the launch before.
// RUN: echo '{"passes": [5, 11], "loads": "async"}' \
// RUN:   | ringsmith-opt "%S/../Inputs/whole-key-switch.mlir" --storage=u32 \
// RUN:   --schedule=- --passes-before=tile-place-fetches --tile-place-fetches | FileCheck "%s"

// CHECK: tile.staged_mix
// CHECK: tile.staged_mix
// CHECK: tile.loop
// CHECK-NEXT: tile.await_fetches
// CHECK-NEXT: tile.receive
// CHECK-NEXT: tile.wait
// CHECK-NEXT: tile.fetch %{{.*}}, %[[MOD_DOWN:arg[0-9]+]] to
// CHECK: tile.yield
// CHECK: tile.receive %[[MOD_DOWN]]
// CHECK-NOT: tile.mul
// CHECK: tile.stages
