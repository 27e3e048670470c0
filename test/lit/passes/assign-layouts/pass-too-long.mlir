// RUN: echo '{"passes": [17]}' | not ringsmith-compile "%s" --schedule=- 2>&1 | FileCheck "%s"

// CHECK: error: the schedule's "passes" has one of 17 bits, which is more than a block can hold
#ring = #poly.ring<n = 131072, moduli = [263454721]>

func.func @main(%x: !poly.coeff<#ring>) -> !poly.eval<#ring> {
  %0 = poly.ntt %x : !poly.coeff<#ring> -> !poly.eval<#ring>
  return %0 : !poly.eval<#ring>
}
