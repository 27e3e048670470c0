// A value that is computed again after a barrier is the same result of its operation.
// RUN: ringsmith-opt "%s" --target=x86-64 --tile-serialize-threads | FileCheck "%s"

// CHECK: tile.barrier
// CHECK: %{{.*}}, %[[HIGH:.*]] = arith.mului_extended
// CHECK: tile.write shared %{{.*}} + 256, %[[HIGH]]
func.func @kernel() attributes {tile.shared_bytes = 512, tile.threads = 64} {
  %id = tile.thread_id
  %low, %high = arith.mului_extended %id, %id : i32
  tile.write shared %id + 0, %low : i32, i32
  tile.barrier block
  tile.write shared %id + 256, %high : i32, i32
  return
}
