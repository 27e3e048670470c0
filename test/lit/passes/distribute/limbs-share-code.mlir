// A kernel holds one copy of its body for each class of moduli, however many limbs there are.
// RUN: echo '{"arithmetic": {"word": "u64"}}' \
// RUN:   | ringsmith-opt "%s" --schedule=- --passes-before=tile-distribute --tile-distribute \
// RUN:   | FileCheck "%s" --implicit-check-not="= modarith.modulus"

!e = !poly.eval<#poly.ring<n = 16, moduli = [97, 193, 257, 353, 1152921504606584833]>>

// CHECK-COUNT-2: = modarith.modulus
func.func @main(%x: !e) -> !e {
  %0 = poly.mul %x, %x : !e
  return %0 : !e
}
