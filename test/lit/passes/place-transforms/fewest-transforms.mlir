// Every transform of the output is listed here.
// RUN: ringsmith-opt "%s" --poly-place-transforms \
// RUN:   | FileCheck "%s" --implicit-check-not=poly.ntt --implicit-check-not=poly.intt

#ring = #poly.ring<n = 16, moduli = [97]>
!c = !poly.coeff<#ring>
!e = !poly.eval<#ring>

// CHECK-LABEL: @product_lies_between_transforms
// CHECK-DAG: %[[X:.*]] = poly.ntt %arg0
// CHECK-DAG: %[[Y:.*]] = poly.ntt %arg1
// CHECK: %[[PRODUCT:.*]] = poly.mul %[[X]], %[[Y]] : !poly.eval
// CHECK: poly.intt %[[PRODUCT]]
func.func @product_lies_between_transforms(%x: !c, %y: !c) -> !c {
  %0 = poly.mul %x, %y : !c
  return %0 : !c
}

// CHECK-LABEL: @evaluations_need_none
// CHECK-NEXT: poly.mul %arg0, %arg1
func.func @evaluations_need_none(%x: !e, %y: !e) -> !e {
  %0 = poly.mul %x, %y : !e
  return %0 : !e
}

// CHECK-LABEL: @power_transforms_once_each_way
// CHECK: poly.ntt
// CHECK-COUNT-2: poly.mul
// CHECK: poly.intt
func.func @power_transforms_once_each_way(%x: !c) -> !c {
  %0 = poly.mul %x, %x : !c
  %1 = poly.mul %0, %x : !c
  return %1 : !c
}

// CHECK-LABEL: @sum_of_products_shares_an_inverse
// CHECK-COUNT-4: poly.ntt
// CHECK: %[[SUM:.*]] = poly.add
// CHECK: poly.intt %[[SUM]]
func.func @sum_of_products_shares_an_inverse(%a: !c, %b: !c, %c: !c, %d: !c) -> !c {
  %0 = poly.mul %a, %b : !c
  %1 = poly.mul %c, %d : !c
  %2 = poly.add %0, %1 : !c
  return %2 : !c
}

// CHECK-LABEL: @sum_along_an_axis_comes_before_the_inverse
// CHECK: %[[SUM:.*]] = poly.sum %arg0
// CHECK: poly.intt %[[SUM]]
func.func @sum_along_an_axis_comes_before_the_inverse(%x: !poly.eval<4x#ring>) -> !c {
  %0 = poly.intt %x : !poly.eval<4x#ring> -> !poly.coeff<4x#ring>
  %1 = poly.sum %0 axis 0 : !poly.coeff<4x#ring> -> !c
  return %1 : !c
}

// CHECK-LABEL: @pair_cancels_through_a_difference
// CHECK: %[[Y:.*]] = poly.ntt %arg1
// CHECK: poly.sub %arg0, %[[Y]]
func.func @pair_cancels_through_a_difference(%x: !e, %y: !c) -> !e {
  %0 = poly.intt %x : !e -> !c
  %1 = poly.sub %0, %y : !c
  %2 = poly.ntt %1 : !c -> !e
  return %2 : !e
}

// CHECK-LABEL: @pair_stays_around_an_offset
// CHECK: poly.intt
// CHECK: poly.offset
// CHECK: poly.ntt
func.func @pair_stays_around_an_offset(%x: !e) -> !e {
  %0 = poly.intt %x : !e -> !c
  %1 = poly.offset %0 by [1] : !c
  %2 = poly.ntt %1 : !c -> !e
  return %2 : !e
}

// CHECK-LABEL: @repeats_are_transformed_once
// CHECK: %[[X:.*]] = poly.ntt %arg0
// CHECK: poly.broadcast %[[X]]
func.func @repeats_are_transformed_once(%x: !c) -> !poly.eval<4x#ring> {
  %0 = poly.broadcast %x axis 0 : !c -> !poly.coeff<4x#ring>
  %1 = poly.ntt %0 : !poly.coeff<4x#ring> -> !poly.eval<4x#ring>
  return %1 : !poly.eval<4x#ring>
}
