// Long tables that repeat themselves alike share one table of places.
// RUN: awk '/lookup/ { for (i = 0; i < 9; ++i) gsub(/<[^>]*>/, "&,&"); gsub(/[<>]/, "") } 1' "%s" \
// RUN:   | ringsmith-opt - --tile-compact-lookups | FileCheck "%s"

// CHECK: %[[PLACE:.*]] = thread.lookup %arg0 in [0, 1, 0, 2, 0, 1,
// CHECK-NEXT: thread.lookup %[[PLACE]] in [7, 9, 9]
// CHECK: thread.lookup %{{.*}} in [1, 2, 3]
// CHECK-NEXT: thread.lookup %arg0 in [5, 5]
func.func @main(%index: i32) -> (i64, i32, i32) {
  %0 = thread.lookup %index in [<7, 9, 7, 9>] : i64
  %1 = thread.lookup %index in [<1, 2, 1, 3>] : i32
  %short = thread.lookup %index in [5, 5] : i32
  return %0, %1, %short : i64, i32, i32
}
