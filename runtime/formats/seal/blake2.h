// BLAKE2b (RFC 7693) and its extendable-output form BLAKE2Xb, on whole little-endian words.
#ifndef RINGSMITH_SEAL_BLAKE2_H
#define RINGSMITH_SEAL_BLAKE2_H

#include <stddef.h>
#include <stdint.h>

// Unkeyed, with a 256-bit digest. `count` is at least 1.
void rs_blake2b_256(const uint64_t *words, size_t count, uint64_t out_digest[4]);

// Hashes one word under a 512-bit key. `count` is a multiple of 8.
void rs_blake2xb(const uint64_t key[8], uint64_t message, uint64_t *out_words, size_t count);

#endif
