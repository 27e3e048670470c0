// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

func.func @short_constant() {
  // expected-error @+1 {{needs 4 words, not 3}}
  %0 = wide.constant [1, 2, 3] : !wide.int<2xu65>
  return
}

// -----

func.func @large_constant() {
  // expected-error @+1 {{has an integer beyond its type}}
  %0 = wide.constant [128] : !wide.int<s8>
  return
}

// -----

func.func @inexact_sum(%x: !wide.int<u8>, %y: !wide.int<u8>) {
  // expected-error @+1 {{gives '!wide.int<u9>'}}
  %0 = wide.add %x, %y : (!wide.int<u8>, !wide.int<u8>) -> !wide.int<u8>
  return
}

// -----

func.func @unsigned_difference(%x: !wide.int<u8>, %y: !wide.int<u8>) {
  // expected-error @+1 {{gives '!wide.int<s9>'}}
  %0 = wide.sub %x, %y : (!wide.int<u8>, !wide.int<u8>) -> !wide.int<u9>
  return
}

// -----

func.func @signed_product(%x: !wide.int<s8>, %y: !wide.int<s8>) {
  // expected-error @+1 {{gives '!wide.int<s16>'}}
  %0 = wide.mul %x, %y : (!wide.int<s8>, !wide.int<s8>) -> !wide.int<s15>
  return
}

// -----

func.func @shapes(%x: !wide.int<2xu8>, %y: !wide.int<u8>) {
  // expected-error @+1 {{needs operands of one shape}}
  %0 = wide.mul %x, %y : (!wide.int<2xu8>, !wide.int<u8>) -> !wide.int<2xu16>
  return
}

// -----

func.func @sign(%x: !wide.int<s8>) {
  // expected-error @+1 {{gives '!wide.int<s1>'}}
  %0 = wide.shr %x by 9 : (!wide.int<s8>) -> !wide.int<u1>
  return
}

// -----

func.func @short_matrix(%x: !wide.int<4xu8>) {
  // expected-error @+1 {{needs a row and an offset for each axis of its operand}}
  %0 = wide.view %x by [1] plus [0] : (!wide.int<4xu8>) -> !wide.int<2x2xu8>
  return
}

// -----

func.func @far_index(%x: !wide.int<4xu8>) {
  // expected-error @+1 {{has an index beyond 32 bits}}
  %0 = wide.view %x by [4294967296] plus [0] : (!wide.int<4xu8>) -> !wide.int<2xu8>
  return
}

// -----

func.func @missing_axis(%x: !wide.int<4xu8>) {
  // expected-error @+1 {{names axis 1 of 1}}
  %0 = wide.sum %x axis 1 : (!wide.int<4xu8>) -> !wide.int<u10>
  return
}

// -----

func.func @ragged(%x: !wide.int<2x3xu8>, %y: !wide.int<2x4xu8>) {
  // expected-error @+1 {{needs operands that agree in their other axes}}
  %0 = wide.concat %x, %y axis 0 : (!wide.int<2x3xu8>, !wide.int<2x4xu8>) -> !wide.int<4x3xu8>
  return
}

// -----

func.func @leading_axes(%x: !wide.int<2x3xu8>, %y: !wide.int<3xu8>) {
  // expected-error @+1 {{needs polynomials with the same leading axes}}
  %0 = wide.convolve %x, %y : (!wide.int<2x3xu8>, !wide.int<3xu8>) -> !wide.int<2x5xu18>
  return
}

// -----

func.func @degree(%x: !wide.int<24xu8>, %y: !wide.int<24xu8>) {
  // expected-error @+1 {{needs N coefficients, for a power of two N from 16 on}}
  %0 = wide.convolve negacyclic %x, %y : (!wide.int<24xu8>, !wide.int<24xu8>) -> !wide.int<24xs22>
  return
}

// -----

func.func @no_weight(%x: !wide.int<9xu8>) {
  // expected-error @+1 {{needs from 1 to 256 taps, and a weight for each}}
  %0 = wide.filter %x taps [0, 1] weights [1] : (!wide.int<9xu8>) -> !wide.int<9xs10>
  return
}

// -----

func.func @descending(%x: !wide.int<9xu8>) {
  // expected-error @+1 {{needs ascending taps}}
  %0 = wide.filter %x taps [1, 0] weights [1, 1] : (!wide.int<9xu8>) -> !wide.int<9xs11>
  return
}

// -----

func.func @heavy(%x: !wide.int<9xu8>) {
  // expected-error @+1 {{needs weights within 65536 of 0}}
  %0 = wide.filter %x taps [0] weights [65537] : (!wide.int<9xu8>) -> !wide.int<9xs26>
  return
}

// -----

func.func @even_element(%x: !wide.int<16xu8>) {
  // expected-error @+1 {{needs an odd element from 1 to 31, not 2}}
  %0 = wide.automorphism %x by 2 : (!wide.int<16xu8>) -> !wide.int<16xs9>
  return
}
