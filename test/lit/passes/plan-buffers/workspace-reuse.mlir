// An automorphism cannot work in place, so neighbours in this chain lie apart. The third temporary
// takes the room of the first.
// RUN: echo '{"passes": [4]}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --passes-before=tile-plan-buffers --tile-plan-buffers \
// RUN:   | FileCheck "%s"

!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>

// CHECK: %[[WORKSPACE:.*]] = tile.workspace : !tile.buffer<2>
// CHECK: tile.view %[[WORKSPACE]] at 0 by [] {element = 3
// CHECK: tile.view %[[WORKSPACE]] at 1 by [] {element = 5
// CHECK: tile.view %[[WORKSPACE]] at 0 by [] {element = 7
func.func @main(%x: !e) -> !e {
  %0 = poly.mul %x, %x : !e
  %1 = poly.automorphism %0 by 3 : !e
  %2 = poly.mul %1, %1 : !e
  %3 = poly.automorphism %2 by 5 : !e
  %4 = poly.mul %3, %3 : !e
  %5 = poly.automorphism %4 by 7 : !e
  return %5 : !e
}
