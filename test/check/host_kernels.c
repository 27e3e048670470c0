// Host kernels of the kind that the compiler makes. LANES is the width of their vectors.
#include <stdint.h>

#ifndef LANES
#define LANES 4
#endif

typedef uint64_t words __attribute__((vector_size(8 * LANES)));
typedef int64_t masks __attribute__((vector_size(8 * LANES)));
typedef double reals __attribute__((vector_size(8 * LANES)));
__extension__ typedef unsigned __int128 wide;

#define KERNEL(name)                                                                               \
  void name(const uint64_t *arguments, uint32_t x, uint32_t y, uint32_t z, void *scratch)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")

static const uint64_t moduli[8] = {97, 193, 257, 769, 7681, 12289, 40961, 65537};
static const uint32_t offsets[16] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};

INLINE uint64_t correct(uint64_t value, uint64_t q) {
  return __builtin_unpredictable(value >= q) ? value - q : value;
}

INLINE uint64_t multiply(uint64_t value, uint64_t w, uint64_t quotient, uint64_t q) {
  return value * w - (uint64_t)((wide)value * quotient >> 64) * q;
}

// Sixteen live words leave no registers for the pointers and counters, so those are spilled.
KERNEL(scalar_transform) {
  const uint64_t q = moduli[y & 7], *twiddles = (const uint64_t *)arguments[2];
  for (uint64_t row = x; row < arguments[3]; row += arguments[4]) {
    const uint64_t *input = (const uint64_t *)arguments[0] + row * arguments[5 + z];
    uint64_t v[16];
    UNROLL for (int i = 0; i < 16; ++i) v[i] = input[i * arguments[6]];
    UNROLL for (int half = 8; half > 0; half /= 2) {
      UNROLL for (int i = 0; i < 16; ++i) {
        if (i & half)
          continue;
        const uint64_t *w = twiddles + 2 * (row + (16 + i) / (2 * half));
        uint64_t product = multiply(v[i + half], w[0], w[1], q), kept = correct(v[i], 2 * q);
        v[i] = kept + product;
        v[i + half] = kept - product + 2 * q;
      }
    }
    UNROLL for (int i = 0; i < 16; ++i)((uint64_t *)scratch)[offsets[(i + row) & 15]] = v[i];
  }
}

KERNEL(mix) {
  for (uint64_t target = 0; target < arguments[3]; ++target) {
    wide sum = 0;
    for (uint64_t limb = 0; limb < arguments[4]; ++limb)
      sum += (wide)((const uint64_t *)arguments[0])[limb * arguments[5] + x] * moduli[limb + y];
    uint64_t folded = (uint64_t)(sum >> (arguments[7] & 63)) + ((uint64_t)sum < moduli[target]);
    ((uint64_t *)arguments[1])[target % arguments[6]] = correct(folded, moduli[target]);
  }
}

// Left to the vectoriser, which may use masks and gathers.
KERNEL(permute) {
  const uint32_t *restrict input = (const uint32_t *)arguments[0];
  uint32_t *restrict output = (uint32_t *)arguments[1];
  const uint32_t q = (uint32_t)moduli[y], count = (uint32_t)arguments[2];
  for (uint32_t i = 0; i < count; ++i) {
    uint32_t value = input[offsets[i & 15] + (i & ~15u)];
    value = value * x - (uint32_t)((uint64_t)value * z >> 32) * q;
    if (i * x & 4)
      output[i] = __builtin_elementwise_min(value, value - q);
  }
}

// Forty live vectors need an aligned stack.
KERNEL(vector_transform) {
  const reals q = (double)moduli[y] + (reals){0};
  for (uint64_t row = 0; row < arguments[3]; ++row) {
    reals v[40];
    UNROLL for (int i = 0; i < 40; ++i) v[i] =
        __builtin_convertvector(((const masks *)arguments[0])[row + i * arguments[4]], reals);
    UNROLL for (int i = 0; i < 80; ++i) {
      reals w = ((const reals *)arguments[2])[i], a = v[i % 40], high = a * w;
      reals rest = __builtin_elementwise_fma(-__builtin_elementwise_rint(high * w), q, high);
      v[(7 * i + 3) % 40] += rest + (reals)((masks)q & (rest < 0));
    }
    UNROLL for (int i = 0; i < 40; ++i) {
      words value = (words) __builtin_convertvector(v[i], masks);
      value = (value & 0xffffffff) * (value >> 32) + value * moduli[y];
      ((words *)arguments[1])[row + i * arguments[5]] = value - (moduli[y] & (value >= moduli[y]));
    }
  }
}
