// A chain of kernels works in the place of its result, and needs no workspace.
// RUN: echo '{"passes": [2, 3, 3]}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --passes-before=tile-plan-buffers --tile-plan-buffers \
// RUN:   | FileCheck "%s"

#ring = #poly.ring<n = 256, moduli = [7681, 12289]>

// CHECK: tile.workspace : !tile.buffer<0>
// CHECK-COUNT-3: tile.view %arg1 at 0
func.func @main(%x: !poly.coeff<#ring>) -> !poly.eval<#ring> {
  %0 = poly.ntt %x : !poly.coeff<#ring> -> !poly.eval<#ring>
  return %0 : !poly.eval<#ring>
}
