// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown reduction plantard}}
#bad = #modarith.arithmetic<u64 max 97, "shoup", "plantard">

// -----

// expected-error @+1 {{unexpected keyword: u16}}
#bad = #modarith.arithmetic<u16 max 97, "shoup", "montgomery">

// -----

// expected-error @+1 {{this word with shoup and montgomery cannot hold the modulus 1}}
#bad = #modarith.arithmetic<u64 max 1, "shoup", "montgomery">

// -----

// expected-error @+1 {{this word with shoup and shoup cannot hold the modulus 97}}
#bad = #modarith.arithmetic<u64 max 97, "shoup", "shoup">

// -----

// expected-error @+1 {{this word with fma and fma cannot hold the modulus 97}}
#bad = #modarith.arithmetic<u64 max 97, "fma", "fma">

// -----

// expected-error @+1 {{this word with shoup and montgomery cannot hold the modulus 97}}
#bad = #modarith.arithmetic<f64 max 97, "shoup", "montgomery">

// -----

// expected-error @+1 {{this word with shoup and fma cannot hold the modulus 97}}
#bad = #modarith.arithmetic<f64 max 97, "shoup", "fma">

// -----

// expected-error @+1 {{this word with goldilocks and goldilocks cannot hold the modulus 97}}
#bad = #modarith.arithmetic<u64 max 97, "goldilocks", "goldilocks">
