// With shared memory to spare, the exchanges of a large block take turns at buffers. No put then
// waits for the whole block, even at the start of a turn.
// RUN: echo '{"passes": [1, 9], "register_bits": 2, "threads": 256, "register_cap": 128}' \
// RUN:   | ringsmith-opt "%S/../Inputs/key-switch.mlir" --schedule=- \
// RUN:     --passes-before=tile-place-barriers --tile-place-barriers \
// RUN:   | sed -n '/tile.loop/,/tile.yield/p' | FileCheck "%s"

// CHECK-NOT: tile.sync block
// CHECK: tile.put {{.*}} in %[[FIRST:[0-9]+]]
// CHECK-NEXT: tile.sync block
// CHECK-NEXT: tile.get %[[FIRST]]
// CHECK-NEXT: tile.stages
// CHECK-NEXT: tile.put
// CHECK-NOT: in %[[FIRST]]
// CHECK-NEXT: tile.sync block
