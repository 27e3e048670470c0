// RUN: ringsmith-opt "%s" --poly-order-functions --poly-check-program --split-input-file \
// RUN:   --verify-diagnostics

!e = !poly.eval<#poly.ring<n = 16, moduli = [193]>>
!long = !poly.eval<#poly.ring<n = 32, moduli = [193]>>
func.func private @negate(%x: !e) -> !e {
  %0 = poly.neg %x : !e
  return %0 : !e
}
// expected-error @+1 {{all rings of a program must share n}}
func.func @other_degree(%x: !e, %y: !long) -> (!e, !long) {
  %0 = call @negate(%x) : (!e) -> !e
  return %0, %y : !e, !long
}

// -----

!e = !poly.eval<#poly.ring<n = 16, moduli = [193]>>
!long = !poly.eval<#poly.ring<n = 32, moduli = [193]>>
// expected-error @+1 {{all rings of a program must share n}}
func.func private @first(%x: !e, %y: !long) -> !e { return %x : !e }
func.func @only_passed_on(%x: !e, %y: !long) -> !e {
  %0 = call @first(%x, %y) : (!e, !long) -> !e
  return %0 : !e
}

// -----

!i = !wide.int<u64>
func.func private @same(%x: !i) -> !i { return %x : !i }
func.func @integers(%x: !i) -> !i {
  // expected-error @+1 {{a program on integers cannot have func.call}}
  %0 = call @same(%x) : (!i) -> !i
  return %0 : !i
}
