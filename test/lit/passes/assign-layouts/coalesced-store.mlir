// The last phase leaves each thread 16 adjacent words, which a GPU must spread before it stores.
// DEFINE: %{assign} = echo '{"register_bits": 4}' \
// DEFINE:   | ringsmith-opt "%s" --schedule=- --tile-form-kernels --tile-assign-layouts
// RUN: %{assign} --target=sm_90 | FileCheck "%s" --check-prefixes=CHECK,GPU
// RUN: %{assign} --target=x86-64 | FileCheck "%s"

// CHECK: tile.stages 0 to 4
// GPU-NEXT: tile.exchange
// CHECK-NEXT: tile.store

#basis = #tile.basis<logN = 8, cyclic = false, moduli = [7681], roots = [62]>
!view = !tile.view<rank = 0>

tile.body @rows rank 0 shape <pass 0> {
^bb0(%from: !view, %to: !view):
  %0 = tile.load %from : (!view) -> !tile.fragment
  %1 = tile.stages 0 to 8 of %0 : !tile.fragment -> !tile.fragment
  tile.store %to, %1 : (!view, !tile.fragment) -> ()
}

tile.program "main" on #basis passes [8] {
^bb0(%buffer: !tile.buffer<1>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<1> -> !view
  tile.launch { tile.instance @rows(%view, %view) over !tile.array<[], modulus 0, limbs 1> : !view, !view }
}
