// Every product by constants that remains is listed here.
// RUN: ringsmith-opt "%s" --tile-fold-constants --mlir-print-local-scope \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.scale

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97, 193], roots = [19, 8]>
#matrix = #tile.matrix<sourceModulus = 0, sourceCount = 2, factors = [], offsets = [],
                       correctionModulus = 0, weights = [], entries = [1, 2, 3, 4], biases = [5, 6]>
!array = !tile.array<[], modulus 0, limbs 2>
!view = !tile.view<rank = 0>
!matrix = !tile.matrix<sources = 2, bits = 8, biased = true>

tile.program "main" on #basis passes [4] {
^bb0(%buffer: !tile.buffer<2>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<2> -> !view

  // Into another product.
  // CHECK: %[[X:.*]] = tile.load
  // CHECK: %[[BOTH:.*]] = tile.constants [3, 14]
  // CHECK: tile.scale %[[X]], %[[BOTH]]
  %x = tile.load %view : (!view) -> !array
  %c = tile.constants [10, 20] : !tile.factors
  %0 = tile.scale %x, %c : !array
  %1 = tile.scale %0, %c : !array
  tile.store %view, %1 : (!view, !array) -> ()

  // Into the end of an inverse transform.
  // CHECK: tile.constants [85, 157] : !tile.final_factors
  %f = tile.constants [91, 181] : !tile.final_factors
  %d = tile.constants [2, 3] : !tile.factors
  %2 = tile.stages inverse 0 to 4 of %x times %f : !array -> !array
  %3 = tile.scale %2, %d : !array
  tile.store %view, %3 : (!view, !array) -> ()

  // Into the rows of a mix's matrix.
  // CHECK: entries = [2, 4, 30, 40], biases = [10, 60]
  %m = tile.matrix #matrix as !matrix
  %e = tile.constants [2, 10] : !tile.factors
  %4 = tile.mix %view, %m : (!view, !matrix) -> !array
  %5 = tile.scale %4, %e : !array
  tile.store %view, %5 : (!view, !array) -> ()

  // Into both sides of a difference.
  // CHECK: tile.constants [73, 109] : !tile.final_factors
  // CHECK: entries = [4, 8, 21, 28], biases = [20, 42]
  %other = tile.view %buffer at 0 by [] : !tile.buffer<2> -> !view
  %g = tile.constants [4, 7] : !tile.factors
  %left = tile.stages inverse 0 to 4 of %1 times %f : !array -> !array
  %right = tile.mix %other, %m : (!view, !matrix) -> !array
  %difference = tile.sub %left, %right : !array
  %scaled = tile.scale %difference, %g : !array
  tile.store %view, %scaled : (!view, !array) -> ()

  // Not into a value that has another user.
  // CHECK-COUNT-2: tile.scale
  %y = tile.load %view : (!view) -> !array
  %6 = tile.scale %y, %c : !array
  %7 = tile.scale %6, %c : !array
  tile.store %view, %6 : (!view, !array) -> ()
  tile.store %view, %7 : (!view, !array) -> ()
}
