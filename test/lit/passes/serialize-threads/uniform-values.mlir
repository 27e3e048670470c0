// What is the same in all threads is computed once, before their loop.
// RUN: ringsmith-opt "%s" --target=cpu --tile-serialize-threads | FileCheck "%s"

// CHECK: tile.block_id
// CHECK: scf.for
// CHECK-NEXT: tile.write
func.func @kernel() attributes {tile.shared_bytes = 128, tile.threads = 32} {
  %id = tile.thread_id
  %block = tile.block_id 0
  tile.write shared %id + 0, %block : i32, i32
  return
}
