// RUN: ringsmith-opt "%s" --split-input-file --verify-diagnostics

// expected-error @+1 {{n must be a power of two from 16 to 131072, not 24}}
#bad = #poly.ring<n = 24, moduli = [97]>

// -----

// expected-error @+1 {{n must be a power of two from 16 to 131072, not 8}}
#bad = #poly.ring<n = 8, moduli = [97]>

// -----

// expected-error @+1 {{n must be a power of two from 16 to 131072, not 262144}}
#bad = #poly.ring<n = 262144, moduli = [97]>

// -----

// expected-error @+1 {{a ring has from 1 to 1024 moduli, not 0}}
#bad = #poly.ring<n = 16, moduli = []>

// -----

// expected-error @+1 {{there are 1 roots for 2 moduli}}
#bad = #poly.ring<n = 16, moduli = [97, 193], roots = [19]>

// -----

// expected-error @+1 {{modulus 4611686018427387905 has more than 62 bits}}
#bad = #poly.ring<n = 16, moduli = [4611686018427387905]>

// -----

// expected-error @+1 {{modulus 33 is not prime}}
#bad = #poly.ring<n = 16, moduli = [33]>

// -----

// expected-error @+1 {{modulus 17 is not 1 modulo 2N = 32}}
#bad = #poly.ring<n = 16, moduli = [17]>

// -----

// expected-error @+1 {{modulus 41 is not 1 modulo N = 16}}
#bad = #poly.ring<n = 16, moduli = [41], cyclic>

// -----

// expected-error @+1 {{modulus 97 is repeated}}
#bad = #poly.ring<n = 16, moduli = [97, 193, 97]>

// -----

// expected-error @+1 {{root 8 is not a primitive root of unity of order 32 modulo 97}}
#bad = #poly.ring<n = 16, moduli = [97], roots = [8]>

// -----

// expected-error @+1 {{root 116 is not a primitive root of unity of order 32 modulo 97}}
#bad = #poly.ring<n = 16, moduli = [97], roots = [116]>

// -----

// expected-error @+1 {{expected a number from 0 to 2^64 - 1}}
#bad = #poly.ring<n = 16, moduli = [-97]>

// -----

// expected-error @+1 {{expected a number from 0 to 2^64 - 1}}
#bad = #poly.ring<n = 16, moduli = [18446744073709551713]>

// -----

// expected-error @+1 {{expected 'cyclic'}}
#bad = #poly.ring<n = 16, moduli = [97], acyclic>
