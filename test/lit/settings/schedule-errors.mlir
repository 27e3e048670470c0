// DEFINE: %{refuse} = not ringsmith-compile "%s" --target=sm_70 --schedule=-

// RUN: echo 'passes' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=JSON
// JSON: error: the schedule -: it is not JSON

// RUN: echo '[4]' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=OBJECT
// OBJECT: error: the schedule -: it must be an object

// RUN: echo '{"version": 2, "new": 1}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=LATER
// LATER: error: the schedule -: "version" is that of a later Ringsmith

// RUN: echo '{"pases": [4]}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=KEY
// KEY: error: the schedule -: "pases" is not one of version, compiler, program, product, prime_bits, karatsuba_depth, passes,

// RUN: echo '{"passes": [4, 0]}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=RANGE
// RANGE: error: the schedule -: "passes[1]" must be a whole number from 1 to 17

// RUN: echo '{"register_bits": 2.5}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=FRACTION
// FRACTION: error: the schedule -: "register_bits" must be a whole number from 1 to 5

// RUN: echo '{"threads": 96}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=THREADS
// THREADS: error: the schedule -: "threads" must be a power of two

// RUN: echo '{"register_cap": 256}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=CAP
// CAP: error: the schedule -: "register_cap" must be a whole number from 32 to 255

// RUN: echo '{"mix": 1}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=STRING
// STRING: error: the schedule -: "mix" must be a string

// RUN: echo '{"arithmetic": [{"word": "u16"}]}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=WORD
// WORD: error: the schedule -: "arithmetic[0].word" must be one of u32, f64, u52, u64

// RUN: echo '{"arithmetic": {"products": "shoup"}}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=PRODUCTS
// PRODUCTS: error: the schedule -: "arithmetic.products" must be one of montgomery,

// RUN: echo '{"mix": "bytes"}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=BYTES
// BYTES: error: the schedule's "mix" needs a GPU from sm_80 on

// RUN: echo '{"passes": [2, 3]}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=SUM
// SUM: error: the schedule's "passes" add up to 5 bits, but log N is 4

// RUN: echo '{"arithmetic": {"limbs": [1]}}' | %{refuse} 2>&1 \
// RUN:   | FileCheck "%s" --check-prefix=LIMB
// LIMB: error: the schedule's "arithmetic" names limb 1, but the program has 1 moduli

!p = !poly.coeff<#poly.ring<n = 16, moduli = [97]>>
func.func @main(%x: !p) -> !p { return %x : !p }
