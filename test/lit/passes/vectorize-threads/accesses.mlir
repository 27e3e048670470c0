// An address that steps with the thread stays a scalar, and decides how its words become a vector.
// RUN: ringsmith-opt "%s" --target=avx2 --tile-serialize-threads --tile-vectorize-threads \
// RUN:   | FileCheck "%s"

// CHECK: %[[LANES:.*]] = arith.constant 4 : i32
// CHECK: scf.for {{.*}} step %[[LANES]]
thread.kernel @kernel threads 32 attributes {lanes = 4} {
  %zero = arith.constant 0 : i32
  %base = thread.argument %zero + 0 : i64
  %eight = arith.constant 8 : i64
  %id = thread.id
  %index = arith.extui %id : i32 to i64
  %bytes = arith.muli %index, %eight : i64
  %rising = arith.addi %base, %bytes : i64
  %falling = arith.subi %base, %bytes : i64
  %square = arith.muli %bytes, %index : i64
  %scattered = arith.addi %base, %square : i64

  // CHECK: thread.read global %{{.*}} + 0 : i64 -> vector<4xi64>
  %0 = thread.read global %rising + 0 : i64 -> i64
  // CHECK: %[[BACKWARDS:.*]] = thread.read table %{{.*}} + -24 : i64 -> vector<4xi64>
  // CHECK-NEXT: llvm.shufflevector %[[BACKWARDS]], %[[BACKWARDS]] [3, 2, 1, 0]
  %1 = thread.read table %falling + 0 : i64 -> i64
  // CHECK: thread.read table %{{[0-9]+}} + 0 : i64 -> i64
  %2 = thread.read table %base + 0 : i64 -> i64
  // CHECK: llvm.intr.masked.gather
  %3 = thread.read global %scattered + 0 : i64 -> i64

  %4 = arith.addi %0, %1 : i64
  %5 = arith.addi %2, %3 : i64
  // CHECK: llvm.shufflevector {{.*}} [0, 1, 4, 5]
  // CHECK: llvm.shufflevector {{.*}} [2, 3, 6, 7]
  %6:2 = thread.swap %4, %5 at 1 : i64
  // CHECK: thread.write global {{.*}} : i64, vector<4xi64>
  thread.write global %rising + 0, %6#0 : i64, i64
  // CHECK-COUNT-4: thread.write global {{.*}} : i64, i64
  thread.write global %scattered + 0, %6#1 : i64, i64
}
