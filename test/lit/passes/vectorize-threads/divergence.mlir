// A branch that the lanes take differently is repeated for each.
// RUN: ringsmith-opt "%s" --target=neon --tile-serialize-threads --tile-vectorize-threads \
// RUN:   | FileCheck "%s"

// CHECK-COUNT-2: scf.if
// CHECK-NOT: scf.if
func.func @kernel(%count: i32) attributes {tile.lanes = 2, tile.threads = 32} {
  %id = tile.thread_id
  %inside = arith.cmpi ult, %id, %count : i32
  scf.if %inside {
    tile.write shared %id + 0, %inside : i32, i1
  }
  return
}
