// A product by constants that follows a long sum also makes up for Montgomery's factor.
// RUN: ringsmith-opt "%s" --tile-select-arithmetic \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.scale

#basis = #tile.basis<logN = 4, cyclic = false, roots = [19], moduli = [97]>
!terms = !tile.array<[3], modulus 0, limbs 1>
!array = !tile.array<[], modulus 0, limbs 1>

// 5 * 2^32 = 78 modulo 97.
// CHECK: tile.mul {{.*}} {divided}
// CHECK: %[[FACTOR:.*]] = tile.constants [78]
// CHECK: tile.scale %{{.*}}, %[[FACTOR]] :
tile.program "main" on #basis passes [4] {
^bb0(%buffer: !tile.buffer<3>):
  %in = tile.view %buffer at 0 by [1] : !tile.buffer<3> -> !tile.view<rank = 1>
  %out = tile.view %buffer at 0 by [] : !tile.buffer<3> -> !tile.view<rank = 0>
  %five = tile.constants [5] : !tile.factors
  %x = tile.load %in : (!tile.view<rank = 1>) -> !terms
  %0 = tile.mul %x, %x : !terms
  %1 = tile.sum %0 : (!terms) -> !array
  %2 = tile.scale %1, %five : !array
  tile.store %out, %2 : (!tile.view<rank = 0>, !array) -> ()
}
