// SHAKE-256 (FIPS 202), on whole little-endian words.
#ifndef RINGSMITH_SEAL_SHAKE_H
#define RINGSMITH_SEAL_SHAKE_H

#include <stddef.h>
#include <stdint.h>

// The input fits one block with its padding: `input_count` is at most 16.
void rs_shake256(const uint64_t *input, size_t input_count, uint64_t *out_words, size_t count);

#endif
