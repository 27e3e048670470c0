// RUN: ringsmith-opt "%s" --poly-order-functions --split-input-file --verify-diagnostics

!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>
func.func @main(%x: !e) -> !e {
  // expected-error @+1 {{main is called while it runs; a program has no branch that could end a recursion}}
  %0 = call @main(%x) : (!e) -> !e
  return %0 : !e
}

// -----

!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>
func.func @main(%x: !e) -> !e {
  %0 = call @even(%x) : (!e) -> !e
  return %0 : !e
}
func.func private @even(%x: !e) -> !e {
  %0 = call @odd(%x) : (!e) -> !e
  return %0 : !e
}
func.func private @odd(%x: !e) -> !e {
  // expected-error @+1 {{even is called while it runs}}
  %0 = call @even(%x) : (!e) -> !e
  return %0 : !e
}
