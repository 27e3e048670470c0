#include "seed.h"

#include "blake2.h"
#include "shake.h"

#include <string.h>

enum { BLOCK_WORDS = 512 };

struct stream {
  const struct rs_seed *seed;
  uint64_t drawn;
  uint64_t block[BLOCK_WORDS];
};

static void make_block(const struct rs_seed *seed, uint64_t counter, uint64_t *out_block) {
  if (seed->generator == RS_GENERATOR_BLAKE2XB) {
    rs_blake2xb(seed->words, counter, out_block, BLOCK_WORDS);
  } else {
    uint64_t input[9] = {[8] = counter};
    memcpy(input, seed->words, sizeof seed->words);
    rs_shake256(input, 9, out_block, BLOCK_WORDS);
  }
}

static uint64_t draw(struct stream *stream) {
  if (stream->drawn % BLOCK_WORDS == 0)
    make_block(stream->seed, stream->drawn / BLOCK_WORDS, stream->block);
  return stream->block[stream->drawn++ % BLOCK_WORDS];
}

void rs_seed_expand(const struct rs_seed *seed, const uint64_t *moduli, size_t limbs, size_t n,
                    uint64_t *out_residues) {
  // Every word is drawn before any is rejected, so replacements come from the end of the stream.
  struct stream stream = {.seed = seed};
  for (size_t i = 0; i < limbs * n; ++i)
    out_residues[i] = draw(&stream);
  for (size_t limb = 0; limb < limbs; ++limb) {
    const uint64_t limit = UINT64_MAX - UINT64_MAX % moduli[limb] - 1;
    for (uint64_t *word = out_residues + limb * n, *end = word + n; word < end; ++word) {
      while (*word >= limit)
        *word = draw(&stream);
      *word %= moduli[limb];
    }
  }
}
