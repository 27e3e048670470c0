// Each reduction holds every modulus up to a power of two, and none from there on.
// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

#widest = #modarith.arithmetic<u32 max 2147483647, "shoup", "montgomery">
// expected-error @+1 {{this word with shoup and montgomery cannot hold the modulus 2147483648}}
#bad = #modarith.arithmetic<u32 max 2147483648, "shoup", "montgomery">

// -----

#widest = #modarith.arithmetic<u32 max 1073741823, "barrett", "barrett">
// expected-error @+1 {{this word with barrett and barrett cannot hold the modulus 1073741824}}
#bad = #modarith.arithmetic<u32 max 1073741824, "barrett", "barrett">

// -----

#widest = #modarith.arithmetic<u32 max 268435455, "shoup", "barrett-dq">
// expected-error @+1 {{this word with shoup and barrett-dq cannot hold the modulus 268435456}}
#bad = #modarith.arithmetic<u32 max 268435456, "shoup", "barrett-dq">

// -----

#widest = #modarith.arithmetic<f64 max 1125899906842623, "fma", "fma">
// expected-error @+1 {{this word with fma and fma cannot hold the modulus 1125899906842624}}
#bad = #modarith.arithmetic<f64 max 1125899906842624, "fma", "fma">

// -----

#widest = #modarith.arithmetic<u64 max 4611686018427387903, "shoup", "montgomery">
// expected-error @+1 {{this word with shoup and montgomery cannot hold the modulus 4611686018427387904}}
#bad = #modarith.arithmetic<u64 max 4611686018427387904, "shoup", "montgomery">

// -----

#widest = #modarith.arithmetic<u64 max 2305843009213693951, "shoup3", "montgomery">
// expected-error @+1 {{this word with shoup3 and montgomery cannot hold the modulus 2305843009213693952}}
#bad = #modarith.arithmetic<u64 max 2305843009213693952, "shoup3", "montgomery">

// -----

#widest = #modarith.arithmetic<u64 max 1152921504606846975, "barrett-dq", "montgomery">
// expected-error @+1 {{this word with barrett-dq and montgomery cannot hold the modulus 1152921504606846976}}
#bad = #modarith.arithmetic<u64 max 1152921504606846976, "barrett-dq", "montgomery">

// -----

#widest = #modarith.arithmetic<u64 max 4611686018427387903, "barrett-1", "barrett-1">
// expected-error @+1 {{this word with barrett-1 and barrett-1 cannot hold the modulus 4611686018427387904}}
#bad = #modarith.arithmetic<u64 max 4611686018427387904, "barrett-1", "barrett-1">

// -----

#widest = #modarith.arithmetic<u64 max 4611686018427387903, "barrett128", "barrett128">
// expected-error @+1 {{this word with barrett128 and barrett128 cannot hold the modulus 4611686018427387904}}
#bad = #modarith.arithmetic<u64 max 4611686018427387904, "barrett128", "barrett128">
