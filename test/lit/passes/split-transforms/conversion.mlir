// With Q = 97 * 193, the factors are 193^-1 modulo 97 and 97^-1 modulo 193, and the entries Q/q_i.
// RUN: ringsmith-opt "%s" --tile-split-transforms | FileCheck "%s"

!from = !poly.coeff<#poly.ring<n = 16, moduli = [97, 193]>>
!to = !poly.coeff<#poly.ring<n = 16, moduli = [257]>>

// CHECK: #tile.matrix<{{.*}} factors = [96, 2], {{.*}} entries = [193, 97],
// CHECK: tile.mix
func.func @main(%x: !from) -> !to {
  %0 = poly.fast_convert %x : !from -> !to
  return %0 : !to
}
