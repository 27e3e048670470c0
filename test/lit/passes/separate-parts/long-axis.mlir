// An axis longer than a ciphertext's is not cut, whichever indices are taken.
// RUN: ringsmith-opt "%s" --poly-separate-parts | FileCheck "%s"

#ring = #poly.ring<n = 16, moduli = [97]>

// CHECK: %[[ALL:.*]] = poly.mul %arg0, %arg0 : !poly.eval<4x
// CHECK-NOT: poly.mul
// CHECK: poly.take %[[ALL]][0]
// CHECK: poly.take %[[ALL]][3]
func.func @main(%a: !poly.eval<4x#ring>) -> !poly.eval<#ring> {
  %0 = poly.mul %a, %a : !poly.eval<4x#ring>
  %1 = poly.take %0[0] axis 0 : !poly.eval<4x#ring> -> !poly.eval<#ring>
  %2 = poly.take %0[3] axis 0 : !poly.eval<4x#ring> -> !poly.eval<#ring>
  %3 = poly.add %1, %2 : !poly.eval<#ring>
  return %3 : !poly.eval<#ring>
}
