// Only the limbs that are used get transformed.
// RUN: ringsmith-opt "%s" --poly-separate-parts | FileCheck "%s"

#all = #poly.ring<n = 16, moduli = [97, 193, 257]>
#last = #poly.ring<n = 16, moduli = [257]>

// CHECK-LABEL: @main
// CHECK-NEXT: %[[LIMB:.*]] = poly.take_limbs %arg0 from 2
// CHECK-NEXT: %[[VALUES:.*]] = poly.ntt %[[LIMB]]
// CHECK-NEXT: return %[[VALUES]]
func.func @main(%x: !poly.coeff<#all>) -> !poly.eval<#last> {
  %0 = poly.ntt %x : !poly.coeff<#all> -> !poly.eval<#all>
  %1 = poly.take_limbs %0 from 2 : !poly.eval<#all> -> !poly.eval<#last>
  return %1 : !poly.eval<#last>
}
