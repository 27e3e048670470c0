// Tells Lattigo's files apart, and reads and writes its ciphertexts. One is a byte 1, metadata as
// JSON of a fixed length, the number of parts, and their polynomials.
#include "lattigo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A scale is written as a digit, a point, the decimals, and an exponent such as e+12.
enum { DECIMALS = 39, EXPONENT_BYTES = 4, SCALE_BYTES = 2 + DECIMALS + EXPONENT_BYTES };

static const char metadata_start[] = "\1{\"PlaintextMetaData\":";

static bool is_degree(uint64_t n) { return n >= 8 && n <= 1U << 21 && !(n & (n - 1)); }

// A key has no signature, but starts with six small numbers.
static bool is_key(const struct rs_cursor *start, size_t at) {
  static const uint64_t ranges[][2] = {{0, 64}, {1, 256}, {1, 64}, {1, 2}, {1, 256}};
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges; ++i, at += 8) {
    const uint64_t word = rs_cursor_peek(start, at, 8);
    if (word < ranges[i][0] || word > ranges[i][1])
      return false;
  }
  return is_degree(rs_cursor_peek(start, at, 8));
}

static bool is_galois_key(const struct rs_cursor *start, size_t at) {
  return is_degree(rs_cursor_peek(start, at + 8, 8)) && is_key(start, at + 16);
}

enum rs_lattigo_kind rs_lattigo_kind_of(struct rs_cursor start) {
  start.at = 0;
  if (rs_cursor_match(&start, "{\"LogN\""))
    return RS_LATTIGO_PARAMETERS;
  if (rs_cursor_match(&start, metadata_start))
    return RS_LATTIGO_CIPHERTEXT;
  if (is_key(&start, 0))
    return RS_LATTIGO_RELINEARIZATION_KEY;
  if (is_galois_key(&start, 0))
    return RS_LATTIGO_GALOIS_KEY;
  const bool starts_with_relinearization = rs_cursor_peek(&start, 0, 1) == 1 && is_key(&start, 1);
  // Two flags, the count and an element come before the first Galois key.
  const bool has_only_galois = rs_cursor_peek(&start, 0, 2) == 0x100 && is_galois_key(&start, 14);
  return starts_with_relinearization || has_only_galois ? RS_LATTIGO_KEY_SET : RS_LATTIGO_UNKNOWN;
}

static bool recognises(struct rs_cursor start) {
  return rs_lattigo_kind_of(start) != RS_LATTIGO_UNKNOWN;
}

bool rs_lattigo_require_kind(struct rs_cursor *cursor, bool holds, const char *wanted) {
  static const char *const names[] = {"something else",        "parameters",   "a ciphertext",
                                      "a relinearization key", "a Galois key", "a key set"};
  return rs_cursor_require(cursor, holds, RS_INVALID_FILE, "holds %s, not %s",
                           names[rs_lattigo_kind_of(*cursor)], wanted);
}

void rs_lattigo_read_polynomial(const rs_interop_codec *codec, struct rs_cursor *cursor,
                                size_t first, size_t count, uint64_t element, uint64_t *out_limbs) {
  const size_t n = codec->parameters.n;
  rs_cursor_expect(cursor, rs_cursor_word(cursor, 8) == count, "a number of limbs");
  for (size_t i = 0; i < count && cursor->status == RS_OK; ++i) {
    const uint64_t degree = rs_cursor_word(cursor, 8);
    rs_cursor_require(cursor, degree == n, RS_INCOMPATIBLE, "is for N = %" PRIu64 ", not %zu",
                      degree, n);
    rs_limb_read(codec, cursor, first + i, element, out_limbs ? out_limbs + i * n : NULL);
  }
}

struct metadata {
  double scale;
  uint64_t log_slots;
  size_t scale_at, log_slots_at; // in the file
};

static void expect_text(struct rs_cursor *cursor, const char *text) {
  if (rs_cursor_has(cursor, strlen(text)))
    rs_cursor_expect(cursor, rs_cursor_match(cursor, text), "the metadata");
}

// The point is left out before the C library sees the number, since a locale may have another.
static double read_number(struct rs_cursor *cursor) {
  const char *source = (const char *)rs_cursor_take(cursor, SCALE_BYTES);
  if (!source)
    return 0;
  char text[SCALE_BYTES + 8] = {source[0]};
  memcpy(text + 1, source + 2, SCALE_BYTES - 2);
  char *exponent = text + 1 + DECIMALS;
  const bool is_number = source[1] == '.' && strspn(text, "0123456789") == 1 + DECIMALS &&
                         exponent[0] == 'e' && strspn(exponent + 1, "+-") == 1 &&
                         strspn(exponent + 2, "0123456789") == 2;
  if (!rs_cursor_expect(cursor, is_number, "the scale"))
    return 0;
  snprintf(exponent + 1, 8, "%d", (int8_t)strtol(exponent + 1, NULL, 10) - DECIMALS);
  return strtod(text, NULL);
}

// Two hexadecimal digits, after `before`.
static uint64_t read_byte(struct rs_cursor *cursor, const char *before) {
  expect_text(cursor, before);
  const uint64_t word = rs_cursor_word(cursor, 2);
  const char text[] = {(char)word, (char)(word >> 8), 0};
  rs_cursor_expect(cursor, strspn(text, "0123456789abcdef") == 2, "the metadata");
  return strtoul(text, NULL, 16);
}

static struct metadata read_metadata(struct rs_cursor *cursor) {
  struct metadata found;
  rs_lattigo_require_kind(cursor, rs_cursor_match(cursor, metadata_start), "a ciphertext");
  expect_text(cursor, "{\"Scale\":{\"Value\":\"");
  found.scale_at = cursor->at;
  found.scale = read_number(cursor);
  expect_text(cursor, "\",\"Mod\":\"");
  const bool is_ckks = read_number(cursor) == 0;
  rs_cursor_require(cursor, is_ckks, RS_INCOMPATIBLE, "is for BGV or BFV; only CKKS is read");
  const bool has_slots = read_byte(cursor, "\"},\"IsBatched\":\"0x") == 1;
  const bool is_reversed =
      rs_cursor_match(cursor, "\",\"IsBitReversed") && read_byte(cursor, "\":\"0x") != 0;
  const bool has_one_row = read_byte(cursor, "\",\"LogDimensions\":[\"0x") == 0;
  found.log_slots = read_byte(cursor, "\",\"0x");
  found.log_slots_at = cursor->at - 2;
  const bool is_evaluated = read_byte(cursor, "\"]},\"CiphertextMetaData\":{\"IsNTT\":\"0x") == 1;
  const bool is_montgomery = read_byte(cursor, "\",\"IsMontgomery\":\"0x") != 0;
  expect_text(cursor, "\"}}");
  rs_cursor_expect(cursor, has_one_row && found.log_slots < 32, "the number of slots");
  rs_cursor_require(cursor, has_slots && !is_reversed, RS_INCOMPATIBLE,
                    "does not hold slots in their usual order: see IsBatched and IsBitReversed");
  rs_cursor_require(cursor, is_evaluated && !is_montgomery, RS_INCOMPATIBLE,
                    "is not in the form that CKKS gives: see IsNTT and IsMontgomery");
  return found;
}

static void read_ciphertext(const rs_interop_codec *codec, struct rs_cursor *cursor,
                            rs_interop_ciphertext *out_ciphertext) {
  const struct metadata metadata = read_metadata(cursor);
  const uint64_t parts = rs_cursor_word(cursor, 8), limbs = rs_cursor_peek(cursor, 0, 8);
  const size_t n = codec->parameters.n;
  rs_cursor_has(cursor, 16);
  rs_cursor_expect(cursor, parts && limbs, "the number of parts or of limbs");
  rs_cursor_require(cursor, parts <= RS_MAX_PARTS && limbs <= codec->parameters.limbs,
                    RS_INCOMPATIBLE,
                    "has %" PRIu64 " parts of %" PRIu64 " limbs, but at most %d of %zu are taken",
                    parts, limbs, RS_MAX_PARTS, codec->parameters.limbs);
  const uint64_t degree = rs_cursor_peek(cursor, 8, 8);
  if (!rs_cursor_require(cursor, degree == n, RS_INCOMPATIBLE, "is for N = %" PRIu64 ", not %zu",
                         degree, n))
    return;
  uint64_t *residues = rs_cursor_allocate(cursor, parts * limbs * n);
  for (size_t part = 0; residues && part < parts; ++part)
    rs_lattigo_read_polynomial(codec, cursor, 0, limbs, 1, residues + part * limbs * n);
  *out_ciphertext = (rs_interop_ciphertext){.parts = parts,
                                            .limbs = limbs,
                                            .slots = (size_t)1 << metadata.log_slots,
                                            .scale = metadata.scale,
                                            .correction_factor = 1,
                                            .scale_degree = 1,
                                            .residues = residues};
}

static void write_ciphertext(const rs_interop_codec *codec, struct rs_cursor *request,
                             const rs_interop_ciphertext *ciphertext, struct rs_output *output) {
  const struct metadata metadata = read_metadata(request);
  if (request->status != RS_OK)
    return;
  rs_output_bytes(output, request->data, request->at);
  if (output->data) {
    char text[2 * SCALE_BYTES];
    const int length = snprintf(text, sizeof text, "%.*e", DECIMALS, ciphertext->scale);
    uint8_t *scale = output->data + metadata.scale_at;
    scale[0] = (uint8_t)text[0];
    memcpy(scale + 2, text + length - (SCALE_BYTES - 2), SCALE_BYTES - 2);
    snprintf(text, sizeof text, "%02x", __builtin_ctzll(ciphertext->slots));
    memcpy(output->data + metadata.log_slots_at, text, 2);
  }
  const size_t n = codec->parameters.n;
  const uint64_t *limb = ciphertext->residues;
  rs_output_word(output, ciphertext->parts, 8);
  for (size_t part = 0; part < ciphertext->parts; ++part) {
    rs_output_word(output, ciphertext->limbs, 8);
    for (size_t i = 0; i < ciphertext->limbs; ++i, limb += n) {
      rs_output_word(output, n, 8);
      rs_limb_write(codec, output, i, limb);
    }
  }
}

const struct rs_format rs_lattigo_format = {
    .library = "Lattigo",
    .damaged = "is damaged, or not of version 6",
    .recognises = recognises,
    .read_parameters = rs_lattigo_read_parameters,
    .read_ciphertext = read_ciphertext,
    .write_ciphertext = write_ciphertext,
    .read_keys = rs_lattigo_read_keys,
};
