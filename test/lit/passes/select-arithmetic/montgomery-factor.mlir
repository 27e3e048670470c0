// A product keeps Montgomery's factor if only an inverse transform sees it. That transform's 1/16
// then becomes 2^32 / 16, which is 81 modulo 97.
// RUN: echo '{"arithmetic": {"word": "u32", "products": "montgomery"}}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --tile-select-arithmetic | FileCheck "%s"

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
!array = !tile.array<[], modulus 0, limbs 1>
!view = !tile.view<rank = 0>

tile.program "main" on #basis passes [4] {
^bb0(%buffer: !tile.buffer<4>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<4> -> !view
  %x = tile.load %view : (!view) -> !array
  %y = tile.load %view : (!view) -> !array
  // CHECK: %[[PLAIN:.*]] = tile.constants [91]
  %f = tile.constants [91] : !tile.final_factors

  // CHECK: tile.mul %[[X:.*]], %[[X]] {divided}
  // CHECK: %[[OWING:.*]] = tile.constants [81]
  // CHECK: times %[[OWING]]
  %0 = tile.mul %x, %x : !array
  %1 = tile.stages inverse 0 to 4 of %0 times %f : !array -> !array

  // CHECK: tile.mul %[[Y:.*]], %[[Y]] :
  // CHECK: times %[[PLAIN]]
  %2 = tile.mul %y, %y : !array
  %3 = tile.stages inverse 0 to 4 of %2 times %f : !array -> !array
  tile.store %view, %1 : (!view, !array) -> ()
  tile.store %view, %2 : (!view, !array) -> ()
  tile.store %view, %3 : (!view, !array) -> ()
}
