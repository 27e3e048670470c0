// A word is finished and written before the next is read, unless that write would overwrite it.
// RUN: ringsmith-opt "%s" --target=avx2 --tile-serialize-threads --tile-shorten-lifetimes \
// RUN:   | FileCheck "%s"

// CHECK: thread.read shared %{{.*}} + 0
// CHECK-NEXT: arith.muli
// CHECK-NEXT: thread.write shared %{{.*}} + 0
// CHECK-DAG: thread.read shared %{{.*}} + 128
// CHECK-DAG: thread.read shared %{{.*}} + 256
// CHECK: thread.write shared %{{.*}} + 256
// CHECK-NEXT: thread.write shared %{{.*}} + 128
thread.kernel @kernel threads 32 attributes {sharedBytes = 384} {
  %id = thread.id
  %0 = thread.read shared %id + 0 : i32 -> i32
  %1 = thread.read shared %id + 128 : i32 -> i32
  %2 = thread.read shared %id + 256 : i32 -> i32
  %3 = arith.muli %0, %0 : i32
  thread.write shared %id + 0, %3 : i32, i32
  thread.write shared %id + 256, %1 : i32, i32
  thread.write shared %id + 128, %2 : i32, i32
}
