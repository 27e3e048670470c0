// Two calls of a function of two launches, and a value that outlasts both.
!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>

func.func @main(%x: !e) -> !e {
  %0 = poly.mul %x, %x : !e
  %1 = call @step(%0) : (!e) -> !e
  %2 = call @step(%1) : (!e) -> !e
  %3 = poly.automorphism %0 by 5 : !e
  %4 = poly.mul %2, %3 : !e
  return %4 : !e
}

func.func private @step(%x: !e) -> !e {
  %0 = poly.mul %x, %x : !e
  %1 = poly.automorphism %0 by 3 : !e
  return %1 : !e
}
