// Operations that only address their operand become views, and copy nothing.
// RUN: ringsmith-opt "%s" --tile-split-transforms --split-input-file \
// RUN:   | FileCheck "%s" --implicit-check-not=tile.alloc

#ring = #poly.ring<n = 16, moduli = [97, 193]>

// CHECK-LABEL: tile.program "take_is_an_offset"
// CHECK: tile.view %arg0 at 4 by [6]
func.func @take_is_an_offset(%x: !poly.eval<5x3x#ring>) -> !poly.eval<5x#ring> {
  %0 = poly.take %x[2] axis 1 : !poly.eval<5x3x#ring> -> !poly.eval<5x#ring>
  return %0 : !poly.eval<5x#ring>
}

// -----

#ring = #poly.ring<n = 16, moduli = [97, 193]>

// CHECK-LABEL: tile.program "broadcast_is_a_stride_of_zero"
// CHECK: tile.view %arg0 at 0 by [0]
func.func @broadcast_is_a_stride_of_zero(%x: !poly.eval<#ring>) -> !poly.eval<5x#ring> {
  %0 = poly.broadcast %x axis 0 : !poly.eval<#ring> -> !poly.eval<5x#ring>
  return %0 : !poly.eval<5x#ring>
}

// -----

!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>

// CHECK-LABEL: tile.program "automorphism_permutes_a_view"
// CHECK: tile.view %arg0 {{.*}}element = 5 {{.*}} evaluations = true
func.func @automorphism_permutes_a_view(%x: !e) -> !e {
  %0 = poly.automorphism %x by 5 : !e
  return %0 : !e
}

// -----

!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>
!all = !poly.eval<2x#poly.ring<n = 16, moduli = [97]>>

// CHECK-LABEL: tile.program "stack_of_views_is_a_list"
// CHECK: tile.list {{.*}} -> !tile.view<rank = 1, evaluations = true, listAxis = 0>
func.func @stack_of_views_is_a_list(%x: !e, %y: !e) -> !e {
  %0 = poly.automorphism %y by 5 : !e
  %1 = poly.stack %x, %0 axis 0 : !e -> !all
  %2 = poly.sum %1 axis 0 : !all -> !e
  return %2 : !e
}

// -----

!short = !poly.eval<#poly.ring<n = 16, moduli = [257]>>
!e = !poly.eval<#poly.ring<n = 64, moduli = [257]>>

// CHECK-LABEL: tile.program "repeat_shifts_the_index"
// CHECK: tile.view %arg0 {{.*}} repeatBits = 2
func.func @repeat_shifts_the_index(%x: !short) -> !e {
  %0 = poly.repeat %x : !short -> !e
  return %0 : !e
}
