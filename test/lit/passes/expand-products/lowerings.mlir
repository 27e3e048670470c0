// The schedule chooses how a product is computed.
// DEFINE: %{expand} = ringsmith-opt "%s" --schedule=- --wide-expand-products --mlir-print-local-scope
// RUN: echo '{}' | %{expand} | FileCheck "%s" --check-prefix=PRIMES
// RUN: echo '{"product": "karatsuba", "karatsuba_depth": 3}' | %{expand} \
// RUN:   | FileCheck "%s" --check-prefix=KARATSUBA --implicit-check-not=poly
// RUN: echo '{"product": "goldilocks"}' | not %{expand} 2>&1 | FileCheck "%s" --check-prefix=NARROW

// PRIMES: wide.to_limbs {{.*}} (!wide.int<1024xu125>) -> !poly.coeff<#poly.ring<n = 1024, moduli = [{{[0-9]+, [0-9]+, [0-9]+}}], cyclic>>
// PRIMES: wide.from_radix
// PRIMES: poly.mul
// PRIMES: wide.lift {{.*}} -> !wide.int<599xu134>

// KARATSUBA: wide.mul {{.*}} (!wide.int<27x75x38xu128>, !wide.int<27x75x38xu4>)

// NARROW: the schedule's "product" leaves too few primes for coefficients of 134 bits
func.func @main(%key: !wide.int<300xu125>, %u: !wide.int<300xu1>) -> !wide.int<599xu134> {
  %0 = wide.convolve %key, %u : (!wide.int<300xu125>, !wide.int<300xu1>) -> !wide.int<599xu134>
  return %0 : !wide.int<599xu134>
}
