#include "shake.h"

#include <string.h>

enum { LANES = 25, RATE_WORDS = 17, ROUNDS = 24 };

static uint64_t rotate_left(uint64_t word, unsigned bits) {
  return word << bits | word >> (-bits & 63);
}

// Lane (x, y) of the state is word x + 5y. Loops are unrolled so that indices are constants.
static void theta(uint64_t *state) {
  uint64_t parity[5] = {0};
#pragma GCC unroll 25
  for (unsigned i = 0; i < LANES; ++i)
    parity[i % 5] ^= state[i];
#pragma GCC unroll 25
  for (unsigned i = 0; i < LANES; ++i)
    state[i] ^= parity[(i + 4) % 5] ^ rotate_left(parity[(i + 1) % 5], 1);
}

// Lane (x, y) moves to (y, 2x + 3y). Step t of that cycle also rotates it by t(t + 1)/2.
static void rho_and_pi(const uint64_t *state, uint64_t *out_moved) {
  out_moved[0] = state[0];
  unsigned x = 1, y = 0;
#pragma GCC unroll 24
  for (unsigned t = 1; t < LANES; ++t) {
    const unsigned next_y = (2 * x + 3 * y) % 5;
    out_moved[y + 5 * next_y] = rotate_left(state[x + 5 * y], t * (t + 1) / 2 % 64);
    x = y;
    y = next_y;
  }
}

static void chi(const uint64_t *moved, uint64_t *out_state) {
#pragma GCC unroll 25
  for (unsigned i = 0; i < LANES; ++i) {
    const uint64_t *row = moved + i / 5 * 5;
    out_state[i] = moved[i] ^ (~row[(i + 1) % 5] & row[(i + 2) % 5]);
  }
}

// Bit 2^j - 1 of a round's constant is the next output of the LFSR x^8 + x^6 + x^5 + x^4 + 1.
static void iota(uint64_t *state, unsigned *lfsr) {
  for (unsigned j = 0; j < 7; ++j) {
    state[0] ^= (uint64_t)(*lfsr & 1) << ((1U << j) - 1);
    *lfsr = *lfsr << 1 ^ (*lfsr >> 7) * 0x171;
  }
}

static void permute(uint64_t *state) {
  unsigned lfsr = 1;
  for (unsigned round = 0; round < ROUNDS; ++round) {
    uint64_t moved[LANES];
    theta(state);
    rho_and_pi(state, moved);
    chi(moved, state);
    iota(state, &lfsr);
  }
}

void rs_shake256(const uint64_t *input, size_t input_count, uint64_t *out_words, size_t count) {
  uint64_t state[LANES] = {0};
  memcpy(state, input, input_count * sizeof *input);
  state[input_count] = 0x1f;                  // SHAKE's suffix 1111, and the padding's first bit
  state[RATE_WORDS - 1] |= UINT64_C(1) << 63; // the padding's last bit
  for (size_t i = 0; i < count; ++i) {
    if (i % RATE_WORDS == 0)
      permute(state);
    out_words[i] = state[i % RATE_WORDS];
  }
}
