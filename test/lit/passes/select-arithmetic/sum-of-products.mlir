// A long sum with no inverse transform after it makes up for Montgomery's factor once.
// RUN: ringsmith-opt "%s" --passes-before=tile-select-arithmetic --tile-select-arithmetic | FileCheck "%s"

#ring = #poly.ring<n = 16, moduli = [97]>

// CHECK: tile.mul {{.*}} {divided}
// CHECK: tile.sum
// CHECK: tile.scale {{.*}} {montgomeryFixup}
func.func @main(%a: !poly.eval<3x#ring>) -> !poly.eval<#ring> {
  %0 = poly.mul %a, %a : !poly.eval<3x#ring>
  %1 = poly.sum %0 axis 0 : !poly.eval<3x#ring> -> !poly.eval<#ring>
  return %1 : !poly.eval<#ring>
}
