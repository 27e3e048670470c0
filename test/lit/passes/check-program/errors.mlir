// RUN: ringsmith-opt "%s" --poly-check-program --split-input-file --verify-diagnostics

// expected-error @+1 {{a program is one func.func with one block}}
module {}

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
// expected-error @+1 {{a program is one func.func with one block}}
module {
  func.func private @declared(!p) -> !p
}

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
// expected-error @+1 {{a program is one func.func with one block}}
module {
  func.func @first(%x: !p) -> !p { return %x : !p }
  func.func @second(%x: !p) -> !p { return %x : !p }
}

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
// expected-error @+1 {{a program is one func.func with one block}}
module {
  func.func @branches(%x: !p) -> !p {
    cf.br ^next
  ^next:
    return %x : !p
  }
}

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
// expected-error @+1 {{a program must return something}}
func.func @nothing(%x: !p) { return }

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
// expected-error @+1 {{a program works on polynomials, not on 'i64'}}
func.func @integer(%x: !p, %n: i64) -> !p { return %x : !p }

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
!long = !poly.coeff<#poly.ring<n = 32, moduli = [193]>>
// expected-error @+1 {{all rings of a program must share n, and be all cyclic or none}}
func.func @two_degrees(%x: !p, %y: !long) -> !p { return %x : !p }

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
!cyclic = !poly.coeff<#poly.ring<n = 16, moduli = [193], cyclic>>
// expected-error @+1 {{all rings of a program must share n, and be all cyclic or none}}
func.func @partly_cyclic(%x: !p, %y: !cyclic) -> !p { return %x : !p }

// -----

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
func.func @foreign(%x: !p) -> !p {
  // expected-error @+1 {{a program has poly operations only, not arith.constant}}
  %0 = arith.constant 0 : i64
  return %x : !p
}
