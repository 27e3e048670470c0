// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics --poly-check-program

// expected-error @+1 {{a program on integers has no operand of type}}
func.func @mixed(%x: !wide.int<u8>, %p: !poly.coeff<#poly.ring<n = 16, moduli = [97]>>) -> !wide.int<u8> {
  return %x : !wide.int<u8>
}

// -----

func.func @lowered(%x: !wide.int<u128>) -> !wide.int<2xu64> {
  // expected-error @+1 {{a program on integers cannot have wide.digits}}
  %0 = wide.digits %x {offset = 0, radix = 64} : (!wide.int<u128>) -> !wide.int<2xu64>
  return %0 : !wide.int<2xu64>
}

// -----

!deep = !wide.int<1x1x1x1x1x1x1x1xu8>
// expected-error @+1 {{an operand of integers has at most 7 axes}}
func.func @axes(%x: !deep) -> !deep {
  return %x : !deep
}
