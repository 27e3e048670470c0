// A loop fetches the next turn's operands as soon as it has received those of this turn.
// DEFINE: %{options} =
// DEFINE: %{place} = ringsmith-opt "%S/../Inputs/key-switch.mlir" --schedule=- %{options} \
// DEFINE:   --passes-before=tile-place-fetches --tile-place-fetches
// RUN: echo '{"passes": [2, 8], "register_bits": 3, "loads": "async"}' | %{place} | FileCheck "%s"
// RUN: echo '{"passes": [2, 8], "loads": "direct"}' | %{place} | not grep tile.fetch

// An older chip loads directly.
// REDEFINE: %{options} = --target=sm_75
// RUN: echo '{"passes": [2, 8]}' | %{place} | not grep tile.fetch

// CHECK: tile.fetch %[[DIGIT:.*]] to %[[FIRST:[0-9]+]]
// CHECK-NEXT: tile.fetch %[[KEY:.*]] to %[[SECOND:[0-9]+]]
// CHECK: tile.loop
// CHECK-NEXT: tile.await_fetches but 1
// CHECK-NEXT: tile.receive %[[DIGIT]] from %[[FIRST]]
// CHECK-NEXT: tile.fetch %[[DIGIT]]{{.*}} to %[[FIRST]] {{.*}}nextTurn
// CHECK: tile.stages
// CHECK: tile.await_fetches but 1
// CHECK-NEXT: tile.receive %[[KEY]] from %[[SECOND]]
