// However cheap its reduction is, no other prime joins 2^64 - 2^32 + 1.
// RUN: ringsmith-opt "%s" --tile-select-arithmetic --target=sm_90 --mlir-print-local-scope \
// RUN:   | FileCheck "%s"

// CHECK: <u64 max 1152921504606584833
// CHECK-SAME: <u64 max 18446744069414584321{{.*}} "goldilocks">
#basis = #tile.basis<logN = 4, cyclic = false, roots = [1, 1],
                     moduli = [1152921504606584833, 18446744069414584321]>
!array = !tile.array<[], row 0, limbs 2>

module attributes {tile.basis = #basis} {
  func.func @main(%x: !array) -> !array {
    %0 = tile.mul %x, %x : !array
    return %0 : !array
  }
}
