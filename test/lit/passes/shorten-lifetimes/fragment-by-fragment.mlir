// A word is finished and written before the next is read, unless that write would overwrite it.
// RUN: ringsmith-opt "%s" --target=avx2 --tile-serialize-threads --tile-shorten-lifetimes \
// RUN:   | FileCheck "%s"

// CHECK: tile.read shared %{{.*}} + 0
// CHECK-NEXT: arith.muli
// CHECK-NEXT: tile.write shared %{{.*}} + 0
// CHECK-DAG: tile.read shared %{{.*}} + 128
// CHECK-DAG: tile.read shared %{{.*}} + 256
// CHECK: tile.write shared %{{.*}} + 256
// CHECK-NEXT: tile.write shared %{{.*}} + 128
func.func @kernel() attributes {tile.shared_bytes = 384, tile.threads = 32} {
  %id = tile.thread_id
  %0 = tile.read shared %id + 0 : i32 -> i32
  %1 = tile.read shared %id + 128 : i32 -> i32
  %2 = tile.read shared %id + 256 : i32 -> i32
  %3 = arith.muli %0, %0 : i32
  tile.write shared %id + 0, %3 : i32, i32
  tile.write shared %id + 256, %1 : i32, i32
  tile.write shared %id + 128, %2 : i32, i32
  return
}
