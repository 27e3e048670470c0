// Lattigo's parameters are one JSON object without spaces. Nothing here recurses, so no nesting can
// exhaust the stack.
#include "lattigo.h"

enum { MAX_NESTING = 4, MAX_DIGITS = 19, MAX_SCALE_BITS = 128 };

static void expect_text(struct rs_cursor *cursor, const char *text) {
  rs_cursor_has(cursor, 1);
  rs_cursor_expect(cursor, rs_cursor_match(cursor, text), "the JSON");
}

static uint64_t read_integer(struct rs_cursor *cursor) {
  uint64_t value = 0;
  size_t digits = 0;
  for (; cursor->status == RS_OK && rs_cursor_peek(cursor, 0, 1) - '0' < 10; ++digits) {
    value = 10 * value + (rs_cursor_word(cursor, 1) - '0');
    rs_cursor_expect(cursor, digits < MAX_DIGITS, "a number");
  }
  rs_cursor_has(cursor, 1);
  rs_cursor_expect(cursor, digits > 0, "a number");
  return value;
}

// Appends a list of primes to the `count` that there are, and gives how many it had.
static size_t read_moduli(struct rs_cursor *cursor, uint64_t *moduli, size_t count) {
  if (rs_cursor_match(cursor, "null") || rs_cursor_match(cursor, "[]"))
    return 0;
  size_t end = count;
  expect_text(cursor, "[");
  do {
    if (rs_cursor_require(cursor, end < RS_INTEROP_MAX_MODULI, RS_INCOMPATIBLE,
                          "has more than %d primes", RS_INTEROP_MAX_MODULI))
      moduli[end++] = read_integer(cursor);
  } while (rs_cursor_match(cursor, ","));
  expect_text(cursor, "]");
  return end - count;
}

// Moves to the comma or brace that ends a member. Lattigo's strings have no escapes.
static void skip_member(struct rs_cursor *cursor) {
  size_t depth = 0;
  bool in_string = false;
  while (rs_cursor_has(cursor, 1)) {
    const uint64_t next = rs_cursor_peek(cursor, 0, 1);
    const bool closes = next == '}' || next == ']';
    if (!in_string && depth == 0 && (closes || next == ','))
      return;
    ++cursor->at;
    in_string ^= next == '"';
    if (!in_string)
      depth = depth + (next == '{' || next == '[') - closes;
    rs_cursor_require(cursor, depth <= MAX_NESTING, RS_INVALID_FILE,
                      "has brackets that nest more than %d deep", MAX_NESTING);
  }
}

static void read_member(struct rs_cursor *cursor, rs_interop_parameters *found) {
  if (rs_cursor_match(cursor, "\"LogN\":")) {
    const uint64_t bits = read_integer(cursor);
    found->n = bits < 32 ? (size_t)1 << bits : 0;
  } else if (!found->limbs && rs_cursor_match(cursor, "\"Q\":")) {
    found->limbs = read_moduli(cursor, found->moduli, 0);
  } else if (rs_cursor_match(cursor, "\"P\":")) {
    rs_cursor_expect(cursor, found->limbs > 0, "the order of Q and P");
    found->special_limbs = read_moduli(cursor, found->moduli, found->limbs);
  } else if (rs_cursor_match(cursor, "\"LogDefaultScale\":")) {
    found->scale_bits = read_integer(cursor);
  } else if (rs_cursor_match(cursor, "\"RingType\":")) {
    rs_cursor_require(cursor, !rs_cursor_match(cursor, "\"ConjugateInvariant\""), RS_INCOMPATIBLE,
                      "has the ring type ConjugateInvariant; only Standard is read");
    expect_text(cursor, "\"Standard\"");
  } else {
    rs_cursor_require(cursor, !rs_cursor_match(cursor, "\"PlaintextModulus\":"), RS_INCOMPATIBLE,
                      "is for BGV or BFV; only CKKS is read");
    skip_member(cursor);
  }
}

void rs_lattigo_read_parameters(struct rs_cursor *cursor, rs_interop_parameters *out_parameters) {
  rs_lattigo_require_kind(cursor, rs_lattigo_kind_of(*cursor) == RS_LATTIGO_PARAMETERS,
                          "parameters");
  expect_text(cursor, "{");
  do
    read_member(cursor, out_parameters);
  while (rs_cursor_match(cursor, ","));
  expect_text(cursor, "}");
  rs_cursor_match(cursor, "\n");
  const size_t bits = out_parameters->scale_bits, special = out_parameters->special_limbs;
  rs_cursor_require(cursor, out_parameters->limbs && bits && bits <= MAX_SCALE_BITS,
                    RS_INVALID_FILE, "lacks Q or LogDefaultScale; marshal a ckks.Parameters");
  out_parameters->digit_size = special ? special : 1;
}
