// On the emulator a copy puts zeros in its target, and the words only arrive at the wait.
// RUN: ringsmith-opt "%s" --target=emulator --tile-serialize-threads | FileCheck "%s"

// CHECK: %[[WORDS:.*]]:4 = thread.read global
// CHECK: thread.write spill {{.*}}, %[[WORDS]]#0
// CHECK: thread.write shared %{{.*}} + 0, %c0_i32, %c0_i32, %c0_i32, %c0_i32
// CHECK: %[[ARRIVED:.*]]:4 = thread.read spill
// CHECK-NEXT: thread.write shared %{{.*}} + 0, %[[ARRIVED]]#0
thread.kernel @kernel threads 32 attributes {argumentCount = 1, sharedBytes = 512} {
  %zero = arith.constant 0 : i32
  %bytes = arith.constant 16 : i32
  %id = thread.id
  %target = arith.muli %id, %bytes : i32
  %source = thread.argument %zero + 0 : i64
  thread.copy %source + [0] to %target
  thread.await_copies but 0
}
