// A value of which only a part is read is larger than the result, and cannot live in its place.
// RUN: ringsmith-opt "%s" --passes-before=tile-plan-buffers --tile-plan-buffers | FileCheck "%s"

#ring = #poly.ring<n = 16, moduli = [97]>
!five = !poly.eval<5x#ring>
!three = !poly.eval<3x#ring>

// CHECK: tile.workspace : !tile.buffer<5>
func.func @main(%a: !five) -> !three {
  %squares = poly.mul %a, %a : !five
  %first = poly.slice %squares from 0 axis 0 : !five -> !three
  return %first : !three
}
