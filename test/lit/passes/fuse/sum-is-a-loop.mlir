// RUN: ringsmith-opt "%s" --passes-before=tile-fuse --tile-fuse | FileCheck "%s"

#ring = #poly.ring<n = 16, moduli = [97]>
!terms = !poly.eval<5x#ring>

// CHECK: tile.loop
// CHECK: %[[PRODUCT:.*]] = tile.mul
// CHECK-NEXT: tile.yield %[[PRODUCT]]
func.func @main(%x: !terms, %y: !terms) -> !poly.eval<#ring> {
  %0 = poly.mul %x, %y : !terms
  %1 = poly.sum %0 axis 0 : !terms -> !poly.eval<#ring>
  return %1 : !poly.eval<#ring>
}
