// Butterflies run in phases of as many bits as the registers hold, with exchanges between them.
// DEFINE: %{assign} = ringsmith-opt "%s" --target=cpu --schedule=- --tile-form-kernels --tile-assign-layouts
// RUN: echo '{"register_bits": 2}' | %{assign} \
// RUN:   | FileCheck "%s" --check-prefix=TWO --implicit-check-not=tile.exchange
// RUN: echo '{"register_bits": 4}' | %{assign} \
// RUN:   | FileCheck "%s" --check-prefix=FOUR --implicit-check-not=tile.exchange

// TWO: tile.stages 6 to 8
// TWO-NEXT: tile.exchange
// TWO-NEXT: tile.stages 4 to 6
// FOUR: tile.stages 4 to 8

#basis = #tile.basis<logN = 8, cyclic = false, moduli = [7681], roots = [62]>
!view = !tile.view<rank = 0>

tile.body @columns rank 0 shape <pass 0> {
^bb0(%from: !view, %to: !view):
  %0 = tile.load %from : (!view) -> !tile.fragment
  %1 = tile.stages 4 to 8 of %0 : !tile.fragment -> !tile.fragment
  tile.store %to, %1 : (!view, !tile.fragment) -> ()
}

tile.program "main" on #basis passes [8] {
^bb0(%buffer: !tile.buffer<1>):
  %view = tile.view %buffer at 0 by [] : !tile.buffer<1> -> !view
  tile.launch { tile.instance @columns(%view, %view) over !tile.array<[], modulus 0, limbs 1> : !view, !view }
}
