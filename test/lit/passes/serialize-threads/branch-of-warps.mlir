// A branch that only some warps take may hold their barrier. Its condition moves into the loops.
// RUN: ringsmith-opt "%s" --target=emulator --tile-serialize-threads | FileCheck "%s"

// CHECK: scf.for
// CHECK: scf.if
// CHECK: thread.write shared
// CHECK: thread.barrier warp
// CHECK: scf.for
// CHECK: scf.if
// CHECK: thread.write shared
thread.kernel @kernel threads 64 attributes {sharedBytes = 256} {
  %bytes = arith.constant 4 : i32
  %warp = arith.constant 32 : i32
  %id = thread.id
  %address = arith.muli %id, %bytes : i32
  %isFirst = arith.cmpi ult, %id, %warp : i32
  scf.if %isFirst {
    thread.write shared %address + 0, %id : i32, i32
    thread.barrier warp
    thread.write shared %address + 128, %id : i32, i32
  }
}
