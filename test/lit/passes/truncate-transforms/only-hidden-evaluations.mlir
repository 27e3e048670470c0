// The stage of bit 0 goes only where nothing but products and sums sees the evaluations.
// RUN: ringsmith-opt "%s" --passes-before=tile-truncate-transforms --tile-truncate-transforms \
// RUN:   --schedule="%S/../Inputs/karatsuba.json" --split-input-file | FileCheck "%s"

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>

// CHECK-LABEL: tile.program "hidden"
// CHECK-COUNT-2: tile.stages 0 to 4 {{.*}} {truncated}
// CHECK: tile.mul {{.*}} {pairs}
// The last factor is 1/8 modulo 97, not 1/16.
// CHECK: tile.constants [85]
// CHECK-NEXT: tile.stages inverse 0 to 4 {{.*}} {truncated}
func.func @hidden(%a: !p, %b: !p) -> !p {
  %c = poly.mul %a, %b : !p
  return %c : !p
}

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>

// CHECK-LABEL: tile.program "returned"
// CHECK-NOT: {{truncated|pairs}}
func.func @returned(%a: !p, %b: !p) -> (!p, !e) {
  %c = poly.mul %a, %b : !p
  %values = poly.ntt %a : !p -> !e
  return %c, %values : !p, !e
}
