// On the host, the code on each side of a barrier becomes a loop over the threads. A loaded word
// crosses it through scratch memory, and an address is computed again.
// RUN: ringsmith-opt "%s" --target=cpu --tile-serialize-threads | FileCheck "%s"
// RUN: ringsmith-opt "%s" --target=sm_90 --tile-serialize-threads | FileCheck "%s" --check-prefix=GPU

// CHECK: tile.scratch_bytes = 320
// CHECK: scf.for
// CHECK: %[[WORD:.*]] = tile.read shared
// CHECK-NEXT: tile.write spill %{{.*}} + 128, %[[WORD]]
// CHECK: tile.barrier block
// CHECK: scf.for %[[THREAD:[^ ]*]] =
// CHECK: %[[ADDRESS:.*]] = arith.muli %[[THREAD]]
// CHECK: %[[KEPT:.*]] = tile.read spill %{{.*}} + 128
// CHECK: tile.write shared %[[ADDRESS]] + 0, %[[KEPT]]

// GPU: tile.thread_id
// GPU-NOT: scf.for
func.func @kernel() attributes {tile.shared_bytes = 128, tile.threads = 32} {
  %bytes = arith.constant 4 : i32
  %id = tile.thread_id
  %address = arith.muli %id, %bytes : i32
  %word = tile.read shared %address + 0 : i32 -> i32
  tile.barrier block
  tile.write shared %address + 0, %word : i32, i32
  return
}
