// On a GPU, a short loop inside another is unrolled.
// DEFINE: %{fuse} = ringsmith-opt "%s" --passes-before=tile-fuse --tile-fuse
// RUN: %{fuse} | grep "turns = " | FileCheck "%s" --implicit-check-not=turns
// RUN: %{fuse} --target=cpu | not grep "turns = "

// CHECK: turns = 4

#ring = #poly.ring<n = 256, moduli = [7681]>

func.func @main(%x: !poly.eval<5x4x#ring>, %y: !poly.eval<5x#ring>) -> !poly.eval<#ring> {
  %0 = poly.mul %x, %x : !poly.eval<5x4x#ring>
  %1 = poly.sum %0 axis 1 : !poly.eval<5x4x#ring> -> !poly.eval<5x#ring>
  %2 = poly.mul %1, %y : !poly.eval<5x#ring>
  %3 = poly.sum %2 axis 0 : !poly.eval<5x#ring> -> !poly.eval<#ring>
  return %3 : !poly.eval<#ring>
}
