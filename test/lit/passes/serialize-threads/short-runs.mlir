// Where only runs of 8 threads meet, each run finishes both sides before the next starts.
// RUN: ringsmith-opt "%s" --target=cpu --tile-serialize-threads | FileCheck "%s"

// CHECK: scf.for %[[FIRST:[^ ]*]] = %c0{{.*}} to %c64{{.*}} step %c8
// CHECK: scf.for %{{[^ ]*}} = %[[FIRST]] to
// CHECK: thread.write shared
// CHECK: scf.for %{{[^ ]*}} = %[[FIRST]] to
// CHECK: thread.write shared
thread.kernel @kernel threads 64 attributes {sharedBytes = 512} {
  %id = thread.id
  thread.write shared %id + 0, %id : i32, i32
  thread.barrier block {threads = 8 : i64}
  thread.write shared %id + 256, %id : i32, i32
}
