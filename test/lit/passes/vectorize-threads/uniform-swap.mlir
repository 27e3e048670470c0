// A swap of words that all lanes share still gives each lane its own.
// RUN: ringsmith-opt "%s" --target=neon --tile-serialize-threads --tile-vectorize-threads \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.swap

// CHECK: llvm.shufflevector {{.*}} [0, 2] : vector<2xi64>
func.func @kernel(%x: i64, %y: i64) attributes {tile.lanes = 2, tile.threads = 32} {
  %id = tile.thread_id
  %a, %b = tile.swap %x, %y at 0 : i64
  tile.write shared %id + 0, %a : i32, i64
  return
}
