// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

// expected-error @+1 {{expected a width such as 'u100' or 's9'}}
func.func private @no_width(!wide.int<4xi8>)

// -----

// expected-error @+1 {{an integer has from 1 to 16777216 bits, not 0}}
func.func private @no_bits(!wide.int<u0>)

// -----

// expected-error @+1 {{an integer has from 1 to 16777216 bits, not 16777217}}
func.func private @too_wide(!wide.int<s16777217>)

// -----

// expected-error @+1 {{an axis must not be empty}}
func.func private @empty(!wide.int<2x0xu8>)

// -----

// expected-error @+1 {{an array of integers holds at most 1073741824 words}}
func.func private @too_large(!wide.int<65536x16384xu65>)

// -----

// expected-error @+1 {{a limit needs the narrowest unsigned type that holds all below it}}
func.func private @loose_limit(!wide.int<u8 below 97>)

// -----

// expected-error @+1 {{a limit needs the narrowest unsigned type}}
func.func private @signed_limit(!wide.int<s7 below 97>)
