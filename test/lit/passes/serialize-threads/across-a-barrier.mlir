// On the host, the code on each side of a barrier becomes a loop over the threads. A loaded word
// crosses it through scratch memory, and an address is computed again.
// RUN: ringsmith-opt "%s" --target=cpu --tile-serialize-threads | FileCheck "%s"
// RUN: ringsmith-opt "%s" --target=sm_90 --tile-serialize-threads | FileCheck "%s" --check-prefix=GPU

// CHECK: scratchBytes = 320
// CHECK: scf.for
// CHECK: %[[WORD:.*]] = thread.read shared
// CHECK-NEXT: thread.write spill %{{.*}} + 128, %[[WORD]]
// CHECK: thread.barrier block
// CHECK: scf.for %[[THREAD:[^ ]*]] =
// CHECK: %[[ADDRESS:.*]] = arith.muli %[[THREAD]]
// CHECK: %[[KEPT:.*]] = thread.read spill %{{.*}} + 128
// CHECK: thread.write shared %[[ADDRESS]] + 0, %[[KEPT]]

// GPU: thread.id
// GPU-NOT: scf.for
thread.kernel @kernel threads 32 attributes {sharedBytes = 128} {
  %bytes = arith.constant 4 : i32
  %id = thread.id
  %address = arith.muli %id, %bytes : i32
  %word = thread.read shared %address + 0 : i32 -> i32
  thread.barrier block
  thread.write shared %address + 0, %word : i32, i32
}
