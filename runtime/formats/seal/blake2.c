#include "blake2.h"

#include <stdbool.h>
#include <string.h>

enum { STATE_WORDS = 8, STATE_BYTES = 64, BLOCK_WORDS = 16, ROUNDS = 12 };

// The fractional parts of the square roots of the first eight primes.
static const uint64_t initial[STATE_WORDS] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

// The order in which round r takes the block's words, a hexadecimal digit each, for r modulo 10.
static const uint64_t orders[10] = {
    0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8,
    0x905724afe1bc683d, 0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a,
    0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
};

// The fields of the parameter block that are used here. The others are zero.
struct settings {
  uint8_t digest_bytes, key_bytes, fanout, depth;
  uint32_t leaf_bytes, node_offset, output_bytes;
  uint8_t node_depth, inner_bytes;
};

static uint64_t rotate_right(uint64_t word, unsigned bits) {
  return word >> bits | word << (64 - bits);
}

// The loops are unrolled so that every index is a constant, and the matrix stays in registers.
static void compress(uint64_t *state, const uint64_t *block, uint64_t bytes_so_far, bool is_last) {
  uint64_t matrix[4][4];
  memcpy(matrix, state, STATE_BYTES);
  memcpy(&matrix[2], initial, sizeof matrix[2]);
  memcpy(&matrix[3], initial + 4, sizeof matrix[3]);
  matrix[3][0] ^= bytes_so_far;
  matrix[3][2] ^= is_last ? UINT64_MAX : 0;

#pragma GCC unroll 12
  for (unsigned round = 0; round < ROUNDS; ++round) {
    // Two steps for each of the four columns, then for each of the four diagonals.
#pragma GCC unroll 16
    for (unsigned step = 0; step < BLOCK_WORDS; ++step) {
      const unsigned column = step / 2 % 4, slant = step / 8;
      uint64_t *a = &matrix[0][column], *b = &matrix[1][(column + slant) % 4];
      uint64_t *c = &matrix[2][(column + 2 * slant) % 4], *d = &matrix[3][(column + 3 * slant) % 4];
      *a += *b + block[orders[round % 10] >> (60 - 4 * step) & 15];
      *d = rotate_right(*d ^ *a, step % 2 ? 16 : 32);
      *c += *d;
      *b = rotate_right(*b ^ *c, step % 2 ? 63 : 24);
    }
  }
  for (unsigned i = 0; i < STATE_WORDS; ++i)
    state[i] ^= matrix[i / 4][i % 4] ^ matrix[2 + i / 4][i % 4];
}

static void hash(struct settings settings, const uint64_t *words, size_t count,
                 uint64_t *out_digest) {
  uint64_t state[STATE_WORDS];
  memcpy(state, initial, sizeof state);
  state[0] ^= settings.digest_bytes | settings.key_bytes << 8 | settings.fanout << 16 |
              settings.depth << 24 | (uint64_t)settings.leaf_bytes << 32;
  state[1] ^= settings.node_offset | (uint64_t)settings.output_bytes << 32;
  state[2] ^= settings.node_depth | settings.inner_bytes << 8;

  size_t done = 0;
  for (; count - done > BLOCK_WORDS; done += BLOCK_WORDS)
    compress(state, words + done, (done + BLOCK_WORDS) * sizeof *words, false);
  uint64_t last[BLOCK_WORDS] = {0};
  memcpy(last, words + done, (count - done) * sizeof *words);
  compress(state, last, count * sizeof *words, true);
  memcpy(out_digest, state, settings.digest_bytes);
}

void rs_blake2b_256(const uint64_t *words, size_t count, uint64_t out_digest[4]) {
  hash((struct settings){.digest_bytes = 32, .fanout = 1, .depth = 1}, words, count, out_digest);
}

void rs_blake2xb(const uint64_t key[8], uint64_t message, uint64_t *out_words, size_t count) {
  const uint32_t output_bytes = (uint32_t)(count * sizeof *out_words);
  uint64_t input[BLOCK_WORDS + 1] = {[BLOCK_WORDS] = message}; // the key takes a whole block
  memcpy(input, key, STATE_BYTES);
  const struct settings root = {.digest_bytes = STATE_BYTES,
                                .key_bytes = STATE_BYTES,
                                .fanout = 1,
                                .depth = 1,
                                .output_bytes = output_bytes};
  uint64_t root_digest[STATE_WORDS];
  hash(root, input, BLOCK_WORDS + 1, root_digest);

  struct settings node = {.digest_bytes = STATE_BYTES,
                          .leaf_bytes = STATE_BYTES,
                          .output_bytes = output_bytes,
                          .inner_bytes = STATE_BYTES};
  for (size_t done = 0; done < count; done += STATE_WORDS, ++node.node_offset)
    hash(node, root_digest, STATE_WORDS, out_words + done);
}
