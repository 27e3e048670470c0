// A product keeps Montgomery's factor if only an inverse transform sees it. That transform's 1/16
// then becomes 2^32 / 16, which is 81 modulo 97.
// RUN: echo '{"arithmetic": {"word": "u32", "products": "montgomery"}}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --tile-select-arithmetic | FileCheck "%s"

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
!array = !tile.array<[], row 0, limbs 1>

module attributes {tile.basis = #basis} {
  func.func @main(%x: !array, %y: !array) -> (!array, !array, !array) {
    // CHECK: %[[PLAIN:.*]] = tile.constants [91]
    %f = tile.constants [91] : !tile.final_factors

    // CHECK: tile.mul %arg0, %arg0 {divided}
    // CHECK: %[[OWING:.*]] = tile.constants [81]
    // CHECK: times %[[OWING]]
    %0 = tile.mul %x, %x : !array
    %1 = tile.stages inverse 0 to 4 of %0 times %f : !array -> !array

    // CHECK: tile.mul %arg1, %arg1 :
    // CHECK: times %[[PLAIN]]
    %2 = tile.mul %y, %y : !array
    %3 = tile.stages inverse 0 to 4 of %2 times %f : !array -> !array
    return %1, %2, %3 : !array, !array, !array
  }
}
