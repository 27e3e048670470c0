// Lattigo's keys are in Montgomery form. One for the element g switches from s to s(X^(1/g)), so
// mapping X to X^g in it gives a key from s(X^g) to s.
#include "lattigo.h"

#include <inttypes.h>

// Divides each residue by 2^64.
static void leave_montgomery_form(uint64_t *limb, size_t n, uint64_t q) {
  uint64_t inverse = q; // of q modulo 2^64. It starts with 3 right bits, and each step doubles them
  for (int step = 0; step < 5; ++step)
    inverse *= 2 - q * inverse;
  for (size_t i = 0; i < n; ++i) {
    const uint64_t multiple = limb[i] * inverse;
    const uint64_t high = (uint64_t)((rs_wide)multiple * q >> 64);
    limb[i] = high ? q - high : 0;
  }
}

// A b or an a: one polynomial under the data primes, and one under the special primes.
static void read_half(const rs_interop_codec *codec, struct rs_cursor *cursor, size_t limbs,
                      uint64_t element, uint64_t *out_limbs) {
  const rs_interop_parameters *parameters = &codec->parameters;
  const size_t n = parameters->n, special = parameters->special_limbs;
  rs_lattigo_read_polynomial(codec, cursor, 0, limbs, element, out_limbs);
  const uint64_t found = rs_cursor_peek(cursor, 0, 8);
  rs_cursor_has(cursor, 8);
  rs_cursor_require(cursor, found == special, RS_INCOMPATIBLE,
                    "has a key with %" PRIu64 " special primes, not %zu", found, special);
  rs_lattigo_read_polynomial(codec, cursor, parameters->limbs, special, element,
                             out_limbs ? out_limbs + limbs * n : NULL);
  for (size_t i = 0; out_limbs && cursor->status == RS_OK && i < limbs + special; ++i) {
    const size_t index = i < limbs ? i : parameters->limbs + i - limbs;
    leave_montgomery_form(out_limbs + i * n, n, parameters->moduli[index]);
  }
}

// The width of a further decomposition in base 2, the number of digits, and for each digit the
// counts 1 and 2, then b and a.
static void read_key(const rs_interop_codec *codec, struct rs_cursor *cursor, uint64_t element,
                     struct rs_key_list *list) {
  const rs_interop_parameters *parameters = &codec->parameters;
  rs_cursor_require(cursor, rs_cursor_word(cursor, 8) == 0, RS_INCOMPATIBLE,
                    "has a key with a BaseTwoDecomposition, which Ringsmith lacks");
  const uint64_t digits = rs_cursor_word(cursor, 8), limbs = rs_cursor_peek(cursor, 16, 8);
  const uint64_t degree = rs_cursor_peek(cursor, 24, 8);
  rs_cursor_has(cursor, 32);
  rs_cursor_require(cursor, rs_cursor_peek(cursor, 8, 8) != 1, RS_INCOMPATIBLE,
                    "has a compressed key; call its Expand before it is marshalled");
  if (!rs_cursor_require(cursor,
                         degree == parameters->n && limbs >= 1 && limbs <= parameters->limbs &&
                             digits == rs_key_digits(codec, limbs),
                         RS_INCOMPATIBLE,
                         "has a key for other parameters: N = %" PRIu64 ", %" PRIu64
                         " limbs and %" PRIu64 " digits",
                         degree, limbs, digits))
    return;
  uint64_t *residues = rs_key_list_add(list, codec, cursor, element, limbs);
  const size_t words = (limbs + parameters->special_limbs) * parameters->n;
  for (size_t half = 0; half < 2 * digits && cursor->status == RS_OK; ++half) {
    if (half % 2 == 0) {
      rs_cursor_expect(cursor, rs_cursor_word(cursor, 8) == 1, "a digit");
      rs_cursor_expect(cursor, rs_cursor_word(cursor, 8) == 2, "a digit");
    }
    read_half(codec, cursor, limbs, element ? element : 1,
              residues ? residues + half * words : NULL);
  }
}

static uint64_t read_galois_key(const rs_interop_codec *codec, struct rs_cursor *cursor,
                                struct rs_key_list *list) {
  const uint64_t element = rs_cursor_word(cursor, 8), order = rs_cursor_word(cursor, 8);
  rs_cursor_require(cursor, order == 2 * codec->parameters.n, RS_INCOMPATIBLE,
                    "is for N = %" PRIu64 ", not %zu", order / 2, codec->parameters.n);
  read_key(codec, cursor, rs_key_element(codec, cursor, element), list);
  return element;
}

static bool read_flag(struct rs_cursor *cursor) {
  const uint64_t flag = rs_cursor_word(cursor, 1);
  return rs_cursor_expect(cursor, flag <= 1, "a flag") && flag;
}

static void read_key_set(const rs_interop_codec *codec, struct rs_cursor *cursor,
                         struct rs_key_list *list) {
  if (read_flag(cursor))
    read_key(codec, cursor, 0, list);
  const uint64_t count = read_flag(cursor) ? rs_cursor_word(cursor, 4) : 0;
  for (uint64_t i = 0; i < count && cursor->status == RS_OK; ++i) {
    const uint64_t element = rs_cursor_word(cursor, 8);
    rs_cursor_expect(cursor, read_galois_key(codec, cursor, list) == element, "a Galois element");
  }
}

void rs_lattigo_read_keys(const rs_interop_codec *codec, struct rs_cursor *cursor,
                          struct rs_key_list *list) {
  const enum rs_lattigo_kind kind = rs_lattigo_kind_of(*cursor);
  if (kind == RS_LATTIGO_RELINEARIZATION_KEY)
    read_key(codec, cursor, 0, list);
  else if (kind == RS_LATTIGO_GALOIS_KEY)
    read_galois_key(codec, cursor, list);
  else if (rs_lattigo_require_kind(cursor, kind == RS_LATTIGO_KEY_SET, "keys"))
    read_key_set(codec, cursor, list);
}
