// RUN: ringsmith-opt "%s" --poly-separate-parts --split-input-file | FileCheck "%s"

#ring = #poly.ring<n = 16, moduli = [97]>
!p = !poly.coeff<#ring>
!pair = !poly.coeff<2x#ring>

// CHECK-LABEL: @unused_part_is_not_computed
// CHECK-NEXT: %[[PART:.*]] = poly.take %arg0[1]
// CHECK-NEXT: %[[NEGATIVE:.*]] = poly.neg %[[PART]]
// CHECK-NEXT: return %[[NEGATIVE]]
func.func @unused_part_is_not_computed(%x: !pair) -> !p {
  %0 = poly.neg %x : !pair
  %1 = poly.take %0[1] axis 0 : !pair -> !p
  return %1 : !p
}

// -----

#ring = #poly.ring<n = 16, moduli = [97]>
!p = !poly.coeff<#ring>
!pair = !poly.coeff<2x#ring>

// CHECK-LABEL: @stack_moves_to_the_result
// CHECK-DAG: %[[X:.*]] = poly.neg %arg0
// CHECK-DAG: %[[Y:.*]] = poly.neg %arg1
// CHECK: poly.stack %[[X]], %[[Y]]
func.func @stack_moves_to_the_result(%x: !p, %y: !p) -> !pair {
  %0 = poly.stack %x, %y axis 0 : !p -> !pair
  %1 = poly.neg %0 : !pair
  return %1 : !pair
}

// -----

#ring = #poly.ring<n = 16, moduli = [97]>
!p = !poly.coeff<8x#ring>
!pair = !poly.coeff<8x2x#ring>

// CHECK-LABEL: @batch_stays_whole
// CHECK: poly.neg %{{.*}} : !poly.coeff<8x#
// CHECK-NOT: poly.neg
func.func @batch_stays_whole(%x: !pair) -> !p {
  %0 = poly.neg %x : !pair
  %1 = poly.take %0[0] axis 1 : !pair -> !p
  return %1 : !p
}
