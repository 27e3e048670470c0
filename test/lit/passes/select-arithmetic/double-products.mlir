// AVX-512 takes the low product of two words in one instruction, which favours Shoup's reduction.
// DEFINE: %{select} = ringsmith-opt "%s" --tile-select-arithmetic --mlir-print-local-scope
// RUN: %{select} --target=avx2 | FileCheck "%s" -DCONSTANTS=split
// RUN: %{select} --target=avx512 | FileCheck "%s" -DCONSTANTS=shoup3
// RUN: %{select} --target=avx512ifma | FileCheck "%s" -DCONSTANTS=shoup3

// CHECK: <u64 max 1152921504606584833{{[^"]*}}"[[CONSTANTS]]"
#basis = #tile.basis<logN = 4, cyclic = false, roots = [1], moduli = [1152921504606584833]>
!array = !tile.array<[], modulus 0, limbs 1>
!view = !tile.view<rank = 0>

tile.program "main" on #basis passes [4] {
^bb0(%buffer: !tile.buffer<1>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<1> -> !view
  %x = tile.load %view : (!view) -> !array
  %0 = tile.stages 0 to 4 of %x : !array -> !array
  tile.store %view, %0 : (!view, !array) -> ()
}
