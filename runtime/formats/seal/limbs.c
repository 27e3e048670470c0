#include "limbs.h"

#include <stdlib.h>

// Seeds and compression seldom shrink a file by more than this, so one allocation usually serves.
enum { USUAL_EXPANSION = 4 };

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

rs_status rs_limbs_extend(struct rs_words *words, const struct rs_reader *reader, size_t count) {
  const size_t needed = words->count + count;
  if (needed > words->capacity) {
    const size_t usual = reader->file_bytes / RS_WORD_BYTES * USUAL_EXPANSION;
    size_t capacity = larger(larger(needed, usual), 2 * words->capacity);
    if (capacity > words->limit)
      capacity = words->limit;
    uint64_t *grown = realloc(words->words, capacity * sizeof *grown);
    if (!grown)
      return RS_FAIL_HOST_MEMORY();
    words->words = grown;
    words->capacity = capacity;
  }
  words->count = needed;
  return RS_OK;
}

// `row` counts limbs across the parts.
static rs_status check_limb(const uint64_t *residues, struct rs_shape shape, size_t row,
                            rs_status failure) {
  const uint64_t modulus = shape.moduli[row % shape.limbs];
  for (size_t i = 0; i < shape.n; ++i)
    if (residues[i] >= modulus)
      return RS_FAIL(failure,
                     "%s has an unreduced residue: %" PRIu64
                     " at polynomial %zu, limb %zu, coefficient %zu is not below %" PRIu64,
                     failure == RS_INVALID_FILE ? "the SEAL file" : "the array", residues[i],
                     row / shape.limbs, row % shape.limbs, i, modulus);
  return RS_OK;
}

rs_status rs_limbs_read(struct rs_words *words, struct rs_reader *reader, struct rs_shape shape) {
  for (size_t row = 0; shape.n != 0 && row < shape.parts * shape.limbs; ++row) {
    RS_TRY(rs_limbs_extend(words, reader, shape.n));
    uint64_t *limb = words->words + words->count - shape.n;
    RS_TRY(rs_reader_read(reader, limb, shape.n * sizeof *limb));
    RS_TRY(check_limb(limb, shape, row, RS_INVALID_FILE));
  }
  return RS_OK;
}

rs_status rs_limbs_check(const uint64_t *residues, struct rs_shape shape) {
  for (size_t row = 0; shape.n != 0 && row < shape.parts * shape.limbs; ++row) {
    RS_REQUIRE(residues);
    RS_TRY(check_limb(residues + row * shape.n, shape, row, RS_INVALID_ARGUMENT));
  }
  return RS_OK;
}
