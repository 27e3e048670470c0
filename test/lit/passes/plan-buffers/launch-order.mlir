// A launch waits for those that it conflicts with, unless it already does through another.
// RUN: ringsmith-opt "%s" --tile-form-kernels --tile-assign-layouts --tile-plan-buffers | FileCheck "%s"

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
!array = !tile.array<[], modulus 0, limbs 1>
!buffer = !tile.buffer<4>
!view = !tile.view<rank = 0>

tile.body @copy rank 0 shape <pointwise> {
^bb0(%from: !view, %to: !view):
  %0 = tile.load %from : (!view) -> !tile.fragment
  tile.store %to, %0 : (!view, !tile.fragment) -> ()
}

tile.program "main" on #basis passes [4] {
^bb0(%buffer: !buffer):
  %a = tile.view %buffer at 0 by [] : !buffer -> !view
  %b = tile.view %buffer at 1 by [] : !buffer -> !view
  %c = tile.view %buffer at 2 by [] : !buffer -> !view
  %d = tile.view %buffer at 3 by [] : !buffer -> !view
  // Two readers do not conflict.
  // CHECK-COUNT-2: tile.launch after []
  tile.launch { tile.instance @copy(%a, %b) over !array : !view, !view }
  tile.launch { tile.instance @copy(%a, %c) over !array : !view, !view }
  // CHECK: tile.launch after [0]
  tile.launch { tile.instance @copy(%b, %d) over !array : !view, !view }
  // This overwrites what the first two read.
  // CHECK: tile.launch after [2, 1]
  tile.launch { tile.instance @copy(%d, %a) over !array : !view, !view }
}
