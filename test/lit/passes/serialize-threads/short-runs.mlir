// Where only runs of 8 threads meet, each run finishes both sides before the next starts.
// RUN: ringsmith-opt "%s" --target=cpu --tile-serialize-threads | FileCheck "%s"

// CHECK: scf.for %[[FIRST:[^ ]*]] = %c0{{.*}} to %c64{{.*}} step %c8
// CHECK: scf.for %{{[^ ]*}} = %[[FIRST]] to
// CHECK: tile.write shared
// CHECK: scf.for %{{[^ ]*}} = %[[FIRST]] to
// CHECK: tile.write shared
func.func @kernel() attributes {tile.shared_bytes = 512, tile.threads = 64} {
  %id = tile.thread_id
  tile.write shared %id + 0, %id : i32, i32
  tile.barrier block {threads = 8 : i64}
  tile.write shared %id + 256, %id : i32, i32
  return
}
