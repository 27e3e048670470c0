// A swap of words that all lanes share still gives each lane its own.
// RUN: ringsmith-opt "%s" --target=neon --tile-serialize-threads --tile-vectorize-threads \
// RUN:   | FileCheck "%s" --implicit-check-not=thread.swap

// CHECK: llvm.shufflevector {{.*}} [0, 2] : vector<2xi64>
thread.kernel @kernel threads 32 attributes {lanes = 2} {
  %zero = arith.constant 0 : i32
  %x = thread.argument %zero + 0 : i64
  %y = thread.argument %zero + 8 : i64
  %id = thread.id
  %a, %b = thread.swap %x, %y at 0 : i64
  thread.write shared %id + 0, %a : i32, i64
}
