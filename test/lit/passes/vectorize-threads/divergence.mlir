// A branch that the lanes take differently is repeated for each.
// RUN: ringsmith-opt "%s" --target=neon --tile-serialize-threads --tile-vectorize-threads \
// RUN:   | FileCheck "%s"

// CHECK-COUNT-2: scf.if
// CHECK-NOT: scf.if
thread.kernel @kernel threads 32 attributes {lanes = 2} {
  %zero = arith.constant 0 : i32
  %count = thread.argument %zero + 0 : i32
  %id = thread.id
  %inside = arith.cmpi ult, %id, %count : i32
  scf.if %inside {
    thread.write shared %id + 0, %inside : i32, i1
  }
}
