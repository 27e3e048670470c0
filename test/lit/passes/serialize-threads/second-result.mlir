// A value that is computed again after a barrier is the same result of its operation.
// RUN: ringsmith-opt "%s" --target=x86-64 --tile-serialize-threads | FileCheck "%s"

// CHECK: thread.barrier
// CHECK: %{{.*}}, %[[HIGH:.*]] = arith.mului_extended
// CHECK: thread.write shared %{{.*}} + 256, %[[HIGH]]
thread.kernel @kernel threads 64 attributes {sharedBytes = 512} {
  %id = thread.id
  %low, %high = arith.mului_extended %id, %id : i32
  thread.write shared %id + 0, %low : i32, i32
  thread.barrier block
  thread.write shared %id + 256, %high : i32, i32
}
