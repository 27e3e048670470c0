// RUN: ringsmith-opt "%s" --poly-place-transforms | FileCheck "%s"

#ring = #poly.ring<n = 16, moduli = [97, 193]>
!c = !poly.coeff<#ring>
!e = !poly.eval<#ring>
!cyclic = !poly.coeff<#poly.ring<n = 16, moduli = [97], cyclic>>

// CHECK-LABEL: @inverse_pairs_cancel
// CHECK-NEXT: return %arg0, %arg1
func.func @inverse_pairs_cancel(%x: !c, %y: !e) -> (!c, !e) {
  %0 = poly.ntt %x : !c -> !e
  %1 = poly.intt %0 : !e -> !c
  %2 = poly.intt %y : !e -> !c
  %3 = poly.ntt %2 : !c -> !e
  return %1, %3 : !c, !e
}

// CHECK-LABEL: @factors_multiply_under_their_own_moduli
// CHECK-NEXT: poly.scale %arg0 by [3, 7]
// CHECK-NEXT: return
func.func @factors_multiply_under_their_own_moduli(%x: !c) -> !c {
  %0 = poly.scale %x by [10, 20] : !c
  %1 = poly.scale %0 by [10, 10] : !c
  return %1 : !c
}

// CHECK-LABEL: @inverse_factors_vanish
// CHECK-NEXT: return %arg0
func.func @inverse_factors_vanish(%x: !c) -> !c {
  %0 = poly.scale %x by [2, 2] : !c
  %1 = poly.scale %0 by [49, 97] : !c
  return %1 : !c
}

// CHECK-LABEL: @one_in_some_limbs_stays
// CHECK-NEXT: poly.scale %arg0 by [1, 2]
func.func @one_in_some_limbs_stays(%x: !c) -> !c {
  %0 = poly.scale %x by [1, 2] : !c
  return %0 : !c
}

// CHECK-LABEL: @elements_multiply_modulo_the_order
// CHECK-DAG: poly.automorphism %arg0 by 25
// CHECK-DAG: poly.automorphism %arg1 by 9
func.func @elements_multiply_modulo_the_order(%x: !c, %y: !cyclic) -> (!c, !cyclic) {
  %0 = poly.automorphism %x by 5 : !c
  %1 = poly.automorphism %0 by 5 : !c
  %2 = poly.automorphism %y by 5 : !cyclic
  %3 = poly.automorphism %2 by 5 : !cyclic
  return %1, %3 : !c, !cyclic
}

// CHECK-LABEL: @conjugating_twice_vanishes
// CHECK-NEXT: return %arg0
func.func @conjugating_twice_vanishes(%x: !e) -> !e {
  %0 = poly.automorphism %x by 31 : !e
  %1 = poly.automorphism %0 by 31 : !e
  return %1 : !e
}
