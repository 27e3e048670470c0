// A CPU's lanes hold adjacent words until the last stages, which trade them for register bits.
// RUN: echo '{"register_bits": 3}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --target=avx512 --tile-form-kernels --tile-assign-layouts --mlir-print-local-scope \
// RUN:   | FileCheck "%s"

// CHECK: tile.stages 6 to 9 {{.*}} -> {{.*}}registers = [6, 7, 8], threads = [0, 1, 2, 3, 4, 5]
// CHECK: tile.stages 3 to 6 {{.*}} -> {{.*}}registers = [3, 4, 5], threads = [0, 1, 2, 6, 7, 8]
// CHECK: tile.stages 0 to 3 {{.*}} -> {{.*}}registers = [0, 1, 2], threads = [3, 4, 5, 6, 7, 8]
// CHECK-NEXT: tile.exchange {{.*}} -> {{.*}}registers = [3, 4, 5]
// CHECK-NEXT: tile.store

#basis = #tile.basis<logN = 9, cyclic = false, moduli = [12289], roots = [49]>
!view = !tile.view<rank = 0>

tile.body @limb rank 0 shape <pass 0> {
^bb0(%from: !view, %to: !view):
  %0 = tile.load %from : (!view) -> !tile.fragment
  %1 = tile.stages 0 to 9 of %0 : !tile.fragment -> !tile.fragment
  tile.store %to, %1 : (!view, !tile.fragment) -> ()
}

tile.program "main" on #basis passes [9] {
^bb0(%buffer: !tile.buffer<1>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<1> -> !view
  tile.launch { tile.instance @limb(%view, %view) over !tile.array<[], modulus 0, limbs 1> : !view, !view }
}
