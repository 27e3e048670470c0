// However cheap its reduction is, no other prime joins 2^64 - 2^32 + 1.
// RUN: ringsmith-opt "%s" --tile-select-arithmetic --target=sm_90 --mlir-print-local-scope \
// RUN:   | FileCheck "%s"

// CHECK: <u64 max 1152921504606584833
// CHECK-SAME: <u64 max 18446744069414584321{{.*}} "goldilocks">
#basis = #tile.basis<logN = 4, cyclic = false, roots = [1, 1],
                     moduli = [1152921504606584833, 18446744069414584321]>
!array = !tile.array<[], modulus 0, limbs 2>
!view = !tile.view<rank = 0>

tile.program "main" on #basis passes [4] {
^bb0(%buffer: !tile.buffer<4>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<4> -> !view
  %x = tile.load %view : (!view) -> !array
  %0 = tile.mul %x, %x : !array
  tile.store %view, %0 : (!view, !array) -> ()
}
