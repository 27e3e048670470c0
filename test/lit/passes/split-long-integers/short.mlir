// What one thread can hold stays whole, and a polynomial's coefficients must be such.
// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics --wide-split-long-integers | FileCheck "%s"

func.func @short(%x: !wide.int<u1024>) -> !wide.int<u2048> {
  // CHECK: wide.mul %arg0, %arg0
  // CHECK-NEXT: return
  %0 = wide.mul %x, %x : (!wide.int<u1024>, !wide.int<u1024>) -> !wide.int<u2048>
  return %0 : !wide.int<u2048>
}

// -----

!wide = !wide.int<16xu9000>
func.func @long(%x: !wide) -> !wide.int<31xu18004> {
  // expected-error @+1 {{coefficients of 18004 bits are too wide}}
  %0 = wide.convolve %x, %x : (!wide, !wide) -> !wide.int<31xu18004>
  return %0 : !wide.int<31xu18004>
}
