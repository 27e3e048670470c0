// The number theory that finds a library's roots of unity. All of it is on public numbers.
#ifndef RINGSMITH_INTEROP_NUMBERS_H
#define RINGSMITH_INTEROP_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 rs_wide;

bool rs_is_prime(uint64_t q);

// For the rest, q is a prime below 2^62 that is 1 modulo 2n, and n is a power of two.

// g^((q - 1) / 2n), for the least g from 3 up that generates the units modulo q.
uint64_t rs_root_of_generator(uint64_t q, size_t n);

struct rs_root {
  uint64_t value;    // the least primitive 2n-th root of unity
  uint64_t exponent; // to which `rs_root_of_generator` must be raised to give it
};

struct rs_root rs_least_root(uint64_t q, size_t n);

#endif
