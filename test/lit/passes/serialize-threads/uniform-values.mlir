// What is the same in all threads is computed once, before their loop.
// RUN: ringsmith-opt "%s" --target=cpu --tile-serialize-threads | FileCheck "%s"

// CHECK: thread.block_id
// CHECK: scf.for
// CHECK-NEXT: thread.write
thread.kernel @kernel threads 32 attributes {sharedBytes = 128} {
  %id = thread.id
  %block = thread.block_id 0
  thread.write shared %id + 0, %block : i32, i32
}
