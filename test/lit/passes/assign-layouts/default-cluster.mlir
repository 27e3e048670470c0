// Narrow transforms far beyond the cache take one pass in clusters, and so does a copy beside them.
// RUN: ringsmith-opt "%s" --storage=u32 --passes-before=tile-plan-buffers | grep tile.body \
// RUN:   | FileCheck "%s"

// CHECK-COUNT-2: cluster = 8

#ring = #poly.ring<n = 65536, moduli = [786433]>

func.func @main(%a: !poly.coeff<1024x#ring>, %b: !poly.coeff<#ring>) -> (!poly.coeff<#ring>, !poly.eval<1024x#ring>) {
  %0 = poly.ntt %a : !poly.coeff<1024x#ring> -> !poly.eval<1024x#ring>
  return %b, %0 : !poly.coeff<#ring>, !poly.eval<1024x#ring>
}
