// Tells OpenFHE's files apart, and reads its ciphertexts and keys. A key for the element g switches
// from s to s(X^(1/g)), so mapping X to X^g in it gives a key from s(X^g) to s.
#include "openfhe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum kind { UNKNOWN, JSON, CONTEXT, CIPHERTEXT, ENCRYPTION_KEY, RELINEARIZATION, ROTATIONS };

// A file starts with a byte 1, for little-endian. Keys are then a map from their tags.
static enum kind kind_of(struct rs_cursor start) {
  const uint64_t first_pointer = (uint64_t)(RS_CEREAL_NEW | 1) << 32 | RS_CEREAL_DECLARED_TYPE;
  start.at = 0;
  if (rs_cursor_match(&start, "{\n    \"value0\"") || rs_cursor_match(&start, "{\"value0\""))
    return JSON;
  if (!rs_cursor_match(&start, "\1"))
    return UNKNOWN;
  if (rs_cursor_peek(&start, 0, 8) == first_pointer) {
    if (rs_cursor_peek(&start, 12, 4) == (RS_CEREAL_NEW | 1))
      return CONTEXT;
    if (rs_cursor_peek(&start, 16, 4) == RS_CEREAL_DECLARED_TYPE)
      return CIPHERTEXT;
    return rs_cursor_peek(&start, 16, 4) == 0 ? ENCRYPTION_KEY : UNKNOWN;
  }
  const uint64_t tags = rs_cursor_peek(&start, 0, 8), length = rs_cursor_peek(&start, 8, 8);
  if (tags < 1 || tags > UINT32_MAX || length >= RS_INTEROP_TAG_BYTES)
    return UNKNOWN;
  if (rs_cursor_peek(&start, 16 + length, 4) == (RS_CEREAL_NEW | 1))
    return ROTATIONS;
  return rs_cursor_peek(&start, 24 + length, 4) == (RS_CEREAL_NEW | 1) ? RELINEARIZATION : UNKNOWN;
}

static bool recognises(struct rs_cursor start) { return kind_of(start) != UNKNOWN; }

// Fails unless `holds`, and otherwise moves past the first byte.
static void start_reading(struct rs_cursor *cursor, bool holds, const char *wanted) {
  static const char *const names[] = {[CONTEXT] = "a context",
                                      [CIPHERTEXT] = "a ciphertext",
                                      [ENCRYPTION_KEY] = "a public or secret key",
                                      [RELINEARIZATION] = "relinearization keys",
                                      [ROTATIONS] = "rotation keys"};
  const enum kind kind = kind_of(*cursor);
  if (rs_cursor_require(cursor, kind != JSON, RS_INVALID_FILE, "is JSON; serialize it as BINARY"))
    rs_cursor_require(cursor, holds, RS_INVALID_FILE, "holds %s, not %s", names[kind], wanted);
  rs_cursor_take(cursor, 1);
}

static void read_key_tag(struct rs_openfhe *file) {
  struct rs_cursor *cursor = file->archive.cursor;
  const uint64_t length = rs_cursor_word(cursor, 8);
  rs_cursor_expect(cursor, length < sizeof file->key_tag, "the key tag");
  const uint8_t *tag = rs_cursor_take(cursor, length);
  if (tag) {
    memcpy(file->key_tag, tag, length);
    file->key_tag[length] = '\0';
  }
}

static void read_form(struct rs_cursor *cursor) {
  rs_cursor_require(cursor, rs_cursor_word(cursor, 4) == RS_OPENFHE_EVALUATION_FORM,
                    RS_INCOMPATIBLE, "has a polynomial that is not in evaluation form");
}

// A limb is a pointer to its residues and modulus, then its form and its prime.
static void read_polynomial(struct rs_openfhe *file, size_t limbs, uint64_t element,
                            uint64_t *out_limbs) {
  struct rs_cereal *archive = &file->archive;
  struct rs_cursor *cursor = archive->cursor;
  const size_t n = file->found.n;
  rs_cereal_versions(archive, RS_OPENFHE_POLYNOMIAL, 1);
  rs_cursor_expect(cursor, rs_cursor_word(cursor, 8) == limbs, "a number of limbs");
  for (size_t i = 0; i < limbs && cursor->status == RS_OK; ++i) {
    rs_cereal_versions(archive, RS_OPENFHE_LIMB, 1);
    rs_cereal_declared_type(archive);
    rs_cursor_expect(cursor, rs_cursor_word(cursor, 1) == 1, "a pointer");
    rs_cereal_versions(archive, RS_OPENFHE_VECTOR, 1);
    rs_cursor_expect(cursor, rs_cursor_word(cursor, 8) == n, "the length of a limb");
    // The modulus is checked first, so that another prime is not taken for damage.
    if (rs_cursor_has(cursor, 8 * n + 8))
      rs_openfhe_meet_modulus(file, i, rs_cursor_peek(cursor, 8 * n, 8));
    if (out_limbs)
      rs_limb_read(file->codec, cursor, i, element, out_limbs + i * n);
    rs_cursor_take(cursor, out_limbs ? 8 : 8 * n + 8);
    read_form(cursor);
    rs_openfhe_read_prime(file, i);
  }
  read_form(cursor);
  rs_openfhe_read_ring(file, limbs);
}

// The number of limbs of the polynomial that comes next, which is from 1 to `most`.
static size_t coming_limbs(struct rs_openfhe *file, size_t most) {
  struct rs_cursor *cursor = file->archive.cursor;
  rs_cereal_versions(&file->archive, RS_OPENFHE_POLYNOMIAL, 1);
  const uint64_t limbs = rs_cursor_peek(cursor, 0, 8);
  rs_cursor_has(cursor, 8);
  return rs_cursor_expect(cursor, limbs >= 1 && limbs <= most, "a number of limbs") ? limbs : 0;
}

void rs_openfhe_read_ciphertext_start(struct rs_openfhe *file) {
  struct rs_cereal *archive = &file->archive;
  start_reading(archive->cursor, kind_of(*archive->cursor) == CIPHERTEXT, "a ciphertext");
  rs_cereal_declared_type(archive);
  rs_cereal_unshared(archive, RS_OPENFHE_CIPHERTEXT);
  rs_cereal_versions(archive, RS_OPENFHE_CIPHERTEXT, 2);
  rs_openfhe_read_context(file);
  read_key_tag(file);
}

uint32_t rs_openfhe_encoding(const rs_interop_codec *codec) {
  if (!codec->parameters.plain_modulus)
    return RS_OPENFHE_CKKS_SLOTS;
  return codec->plain_root ? RS_OPENFHE_SLOTS : RS_OPENFHE_COEFFICIENTS;
}

static void read_ciphertext_end(struct rs_openfhe *file, rs_interop_ciphertext *found) {
  struct rs_cursor *cursor = file->archive.cursor;
  found->slots = rs_cursor_word(cursor, 4);
  const uint64_t dropped = rs_cursor_word(cursor, 4);
  rs_cursor_expect(cursor, dropped + found->limbs == file->found.limbs, "the level");
  rs_cursor_take(cursor, 4); // How often it was re-encrypted.
  found->scale_degree = rs_cursor_word(cursor, 4);
  const uint64_t scale = rs_cursor_word(cursor, 8);
  memcpy(&found->scale, &scale, sizeof scale);
  found->correction_factor = rs_cursor_word(cursor, 8);
  // Each scheme leaves the other's field to chance, and fixed techniques ignore the factor.
  if (file->found.plain_modulus)
    found->scale = 1;
  if (!file->found.plain_modulus || file->found.scales == RS_INTEROP_FIXED)
    found->correction_factor = 1;
  rs_cursor_require(cursor, rs_cursor_word(cursor, 4) == rs_openfhe_encoding(file->codec),
                    RS_INCOMPATIBLE, "does not hold slots; encode it as a packed plaintext");
  rs_cereal_unshared(&file->archive, RS_OPENFHE_OTHER);
  rs_cursor_require(cursor, rs_cursor_word(cursor, 8) == 0, RS_INCOMPATIBLE,
                    "has entries in its metadata map, which are not read");
}

static void read_ciphertext(const rs_interop_codec *codec, struct rs_cursor *cursor,
                            rs_interop_ciphertext *out_ciphertext) {
  struct rs_openfhe file = {.archive.cursor = cursor, .codec = codec};
  rs_openfhe_read_ciphertext_start(&file);
  const uint64_t parts = rs_cursor_word(cursor, 8);
  rs_cursor_require(cursor, parts >= 2 && parts <= RS_MAX_PARTS, RS_INCOMPATIBLE,
                    "has %" PRIu64 " parts, not 2 or 3", parts);
  const size_t limbs = coming_limbs(&file, codec->parameters.limbs);
  const size_t words = limbs * codec->parameters.n;
  uint64_t *residues = rs_cursor_allocate(cursor, parts * words);
  *out_ciphertext = (rs_interop_ciphertext){.parts = parts, .limbs = limbs, .residues = residues};
  for (size_t part = 0; residues && part < parts; ++part)
    read_polynomial(&file, limbs, 1, residues + part * words);
  read_ciphertext_end(&file, out_ciphertext);
  memcpy(out_ciphertext->key_tag, file.key_tag, sizeof file.key_tag);
  free(file.archive.objects);
}

// The context and the tag, the a of every digit, and then the b. Given no list, it keeps nothing.
static void read_key(struct rs_openfhe *file, uint64_t element, struct rs_key_list *list) {
  static const char *const types[] = {"lbcrypto::EvalKeyRelinImpl<lbcrypto::DCRTPoly>", NULL};
  struct rs_cereal *archive = &file->archive;
  struct rs_cursor *cursor = archive->cursor;
  rs_interop_parameters *found = &file->found;
  rs_cursor_expect(cursor, rs_cereal_type(archive, types), "a key's type");
  rs_cereal_unshared(archive, RS_OPENFHE_KEY);
  rs_cereal_versions(archive, RS_OPENFHE_KEY, 4);
  rs_openfhe_read_context(file);
  read_key_tag(file);
  const uint64_t digits = rs_cursor_word(cursor, 8);
  const size_t limbs = coming_limbs(file, RS_INTEROP_MAX_MODULI);
  if (cursor->status != RS_OK ||
      !rs_cursor_expect(
          cursor, digits == (found->limbs - 1) / found->digit_size + 1 && limbs > found->limbs,
          "the shape of a key"))
    return;
  found->special_limbs = limbs - found->limbs;
  uint64_t *residues = NULL;
  if (list) {
    const size_t wanted = file->codec->parameters.special_limbs;
    rs_cursor_require(cursor, found->special_limbs == wanted, RS_INCOMPATIBLE,
                      "has a key with %zu special primes, not %zu", found->special_limbs, wanted);
    residues =
        rs_key_list_add(list, file->codec, cursor,
                        element ? rs_key_element(file->codec, cursor, element) : 0, found->limbs);
  }
  for (size_t i = 0; i < 2 * digits && cursor->status == RS_OK; ++i) {
    const size_t place = i < digits ? 2 * i + 1 : 2 * (i - digits);
    if (i == digits)
      rs_cursor_expect(cursor, rs_cursor_word(cursor, 8) == digits, "the shape of a key");
    read_polynomial(file, limbs, element ? element : 1,
                    residues ? residues + place * limbs * found->n : NULL);
  }
}

// Relinearization keys are a list, for s^2, s^3 and so on. Rotation keys are a map from elements.
static void read_key_file(struct rs_openfhe *file, struct rs_key_list *list) {
  struct rs_cursor *cursor = file->archive.cursor;
  const enum kind kind = kind_of(*cursor);
  start_reading(cursor, kind == RELINEARIZATION || kind == ROTATIONS,
                list ? "evaluation keys" : "a context or evaluation keys");
  rs_cursor_require(cursor, rs_cursor_word(cursor, 8) == 1, RS_INCOMPATIBLE,
                    "holds the keys of several secret keys; serialize those of one key tag");
  read_key_tag(file);
  if (kind == ROTATIONS)
    rs_cereal_unshared(&file->archive, RS_OPENFHE_OTHER);
  const uint64_t count = rs_cursor_word(cursor, 8);
  for (uint64_t i = 0; i < count && cursor->status == RS_OK; ++i) {
    if (kind == ROTATIONS) {
      const uint64_t element = rs_cursor_word(cursor, 4);
      rs_cursor_expect(cursor, element != 0, "a Galois element");
      read_key(file, element, list);
    } else {
      read_key(file, 0, i == 0 ? list : NULL);
    }
  }
}

static void read_keys(const rs_interop_codec *codec, struct rs_cursor *cursor,
                      struct rs_key_list *list) {
  struct rs_openfhe file = {.archive.cursor = cursor, .codec = codec};
  read_key_file(&file, list);
  memcpy(list->found.key_tag, file.key_tag, sizeof file.key_tag);
  free(file.archive.objects);
}

static void read_parameters(struct rs_cursor *cursor, rs_interop_parameters *out_parameters) {
  struct rs_openfhe file = {.archive.cursor = cursor, .found = *out_parameters};
  if (kind_of(*cursor) == CONTEXT) {
    rs_cursor_take(cursor, 1);
    rs_openfhe_read_context(&file);
  } else {
    read_key_file(&file, NULL);
  }
  *out_parameters = file.found;
  free(file.archive.objects);
}

const struct rs_format rs_openfhe_format = {
    .library = "OpenFHE",
    .damaged = "is damaged, or not of a release from 1.4.2 to 1.6",
    .recognises = recognises,
    .read_parameters = read_parameters,
    .read_ciphertext = read_ciphertext,
    .write_ciphertext = rs_openfhe_write_ciphertext,
    .read_keys = read_keys,
};
