// A fresh symmetric encryption may store a seed in place of its second, uniform polynomial.
#ifndef RINGSMITH_SEAL_SEED_H
#define RINGSMITH_SEAL_SEED_H

#include <stddef.h>
#include <stdint.h>

enum { RS_GENERATOR_BLAKE2XB = 1, RS_GENERATOR_SHAKE256 = 2 };

struct rs_seed {
  uint8_t generator;
  uint64_t words[8];
};

// Draws the polynomial [limbs][n] exactly as SEAL does.
void rs_seed_expand(const struct rs_seed *seed, const uint64_t *moduli, size_t limbs, size_t n,
                    uint64_t *out_residues);

#endif
