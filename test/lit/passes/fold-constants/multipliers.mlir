// Every product by constants that remains is listed here.
// RUN: ringsmith-opt "%s" --tile-fold-constants --mlir-print-local-scope \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.scale

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97, 193], roots = [19, 8]>
#matrix = #tile.matrix<sourceRow = 0, sourceCount = 2, factors = [], offsets = [],
                       correctionRow = 0, weights = [], entries = [1, 2, 3, 4], biases = [5, 6]>
!array = !tile.array<[], row 0, limbs 2>
!view = !tile.view<rank = 0>
!matrix = !tile.matrix<sources = 2, bits = 8, biased = true>

module attributes {tile.basis = #basis} {
  // CHECK-LABEL: @into_a_product
  // CHECK: %[[BOTH:.*]] = tile.constants [3, 14]
  // CHECK: tile.scale %arg0, %[[BOTH]]
  func.func @into_a_product(%x: !array) -> !array {
    %c = tile.constants [10, 20] : !tile.factors
    %0 = tile.scale %x, %c : !array
    %1 = tile.scale %0, %c : !array
    return %1 : !array
  }

  // CHECK-LABEL: @into_the_end_of_an_inverse
  // CHECK: tile.constants [85, 157] : !tile.final_factors
  func.func @into_the_end_of_an_inverse(%x: !array) -> !array {
    %f = tile.constants [91, 181] : !tile.final_factors
    %c = tile.constants [2, 3] : !tile.factors
    %0 = tile.stages inverse 0 to 4 of %x times %f : !array -> !array
    %1 = tile.scale %0, %c : !array
    return %1 : !array
  }

  // CHECK-LABEL: @into_the_rows_of_a_mix
  // CHECK: entries = [2, 4, 30, 40], biases = [10, 60]
  func.func @into_the_rows_of_a_mix(%v: !view) -> !array {
    %m = tile.matrix #matrix as !matrix
    %c = tile.constants [2, 10] : !tile.factors
    %0 = tile.mix %v, %m : (!view, !matrix) -> !array
    %1 = tile.scale %0, %c : !array
    return %1 : !array
  }

  // CHECK-LABEL: @not_into_a_value_that_others_use
  // CHECK-COUNT-2: tile.scale
  func.func @not_into_a_value_that_others_use(%x: !array) -> (!array, !array) {
    %c = tile.constants [10, 20] : !tile.factors
    %0 = tile.scale %x, %c : !array
    %1 = tile.scale %0, %c : !array
    return %0, %1 : !array, !array
  }
}
