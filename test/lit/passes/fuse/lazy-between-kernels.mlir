// Words cross from one kernel to the next unreduced, but operands hold reduced residues.
// RUN: ringsmith-opt "%s" --tile-fuse | FileCheck "%s"

#basis = #tile.basis<logN = 4, cyclic = false, moduli = [97], roots = [19]>
#arithmetic = #modarith.arithmetic<u32 max 97, "shoup", "montgomery">
!array = !tile.array<[], modulus 0, limbs 1>
!buffer = !tile.buffer<1>
!view = !tile.view<rank = 0>

// CHECK: ^bb0(%{{.*}}: !tile.view<rank = 0>, %{{.*}}: !tile.view<rank = 0, lazy = true>)
// CHECK: ^bb0(%{{.*}}: !tile.view<rank = 0, lazy = true>, %{{.*}}: !tile.view<rank = 0>)
tile.program "main" on #basis passes [2, 2] attributes {arithmetic = [#arithmetic]} {
^bb0(%input: !buffer, %output: !buffer):
  %from = tile.view %input at 0 by [] : !buffer -> !view
  %0 = tile.load %from : (!view) -> !array
  %1 = tile.stages 2 to 4 of %0 : !array -> !array
  %2 = tile.stages 0 to 2 of %1 : !array -> !array
  %to = tile.view %output at 0 by [] : !buffer -> !view
  tile.store %to, %2 : (!view, !array) -> ()
}
