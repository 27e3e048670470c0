// Writes a ciphertext for OpenFHE. The request gives the start of the file, with the context, and
// the polynomials point to that context's primes.
#include "openfhe.h"

#include <stdlib.h>

static void write_pointer(struct rs_output *output, uint32_t number) {
  rs_output_word(output, RS_CEREAL_DECLARED_TYPE, 4);
  rs_output_word(output, number, 4);
}

// The product of some moduli, or zero for none: its words, then its length in bits.
static void write_product(struct rs_output *output, const uint64_t *moduli, size_t count) {
  uint64_t words[RS_INTEROP_MAX_MODULI] = {count > 0};
  size_t length = 1;
  for (size_t i = 0; i < count; ++i) {
    rs_wide carry = 0;
    for (size_t j = 0; j < length; ++j, carry >>= 64) {
      carry += (rs_wide)words[j] * moduli[i];
      words[j] = (uint64_t)carry;
    }
    if (carry)
      words[length++] = (uint64_t)carry;
  }
  rs_output_word(output, length, 8);
  rs_output_bytes(output, words, length * sizeof *words);
  rs_output_word(output, count ? 64 * length - (size_t)__builtin_clzll(words[length - 1]) : 0, 4);
}

static void write_prime(const struct rs_openfhe *file, struct rs_output *output, size_t index) {
  write_pointer(output, rs_cereal_find(&file->archive, RS_OPENFHE_PRIME, (uint32_t)index));
}

static void write_ring_members(const struct rs_openfhe *file, struct rs_output *output,
                               size_t limbs) {
  rs_output_word(output, 2 * file->found.n, 4);
  rs_output_word(output, file->found.n, 4);
  for (int i = 0; i < 4; ++i)
    write_product(output, file->found.moduli, i == 0 ? limbs : 0);
  rs_output_word(output, limbs, 8);
  for (size_t i = 0; i < limbs; ++i)
    write_prime(file, output, i);
}

// The first polynomial of a file also has the versions of its three classes.
static void write_limbs(const struct rs_openfhe *file, struct rs_output *output,
                        const uint64_t *residues, size_t limbs, bool is_first) {
  rs_output_word(output, 0, is_first ? 4 : 0);
  rs_output_word(output, limbs, 8);
  for (size_t i = 0; i < limbs; ++i) {
    const size_t version_bytes = is_first && i == 0 ? 4 : 0;
    rs_output_word(output, 0, version_bytes);
    rs_output_word(output, RS_CEREAL_DECLARED_TYPE, 4);
    rs_output_word(output, 1, 1);
    rs_output_word(output, 0, version_bytes);
    rs_output_word(output, file->found.n, 8);
    rs_limb_write(file->codec, output, i, residues + i * file->found.n);
    rs_output_word(output, file->found.moduli[i], 8);
    rs_output_word(output, RS_OPENFHE_EVALUATION_FORM, 4);
    write_prime(file, output, i);
  }
  rs_output_word(output, RS_OPENFHE_EVALUATION_FORM, 4);
}

static void write_members(const struct rs_openfhe *file, const rs_interop_ciphertext *ciphertext,
                          struct rs_output *output) {
  const size_t limbs = ciphertext->limbs;
  uint32_t objects = (uint32_t)file->archive.object_count;
  uint32_t ring = rs_cereal_find(&file->archive, RS_OPENFHE_RING, (uint32_t)limbs);
  rs_output_word(output, ciphertext->parts, 8);
  for (size_t part = 0; part < ciphertext->parts; ++part) {
    write_limbs(file, output, ciphertext->residues + part * limbs * file->found.n, limbs,
                part == 0);
    if (ring) {
      write_pointer(output, ring);
    } else {
      ring = ++objects;
      write_pointer(output, RS_CEREAL_NEW | ring);
      write_ring_members(file, output, limbs);
    }
  }
  rs_output_word(output, ciphertext->slots, 4);
  rs_output_word(output, file->found.limbs - limbs, 4);
  rs_output_word(output, 0, 4); // It has not been re-encrypted.
  rs_output_word(output, ciphertext->scale_degree, 4);
  rs_output_bytes(output, &ciphertext->scale, 8);
  rs_output_word(output, ciphertext->correction_factor, 8);
  rs_output_word(output, rs_openfhe_encoding(file->codec), 4);
  rs_output_word(output, RS_CEREAL_NEW | (objects + 1), 4); // An empty map of metadata.
  rs_output_word(output, 0, 8);
}

void rs_openfhe_write_ciphertext(const rs_interop_codec *codec, struct rs_cursor *request,
                                 const rs_interop_ciphertext *ciphertext,
                                 struct rs_output *output) {
  struct rs_openfhe file = {.archive.cursor = request, .codec = codec};
  rs_openfhe_read_ciphertext_start(&file);
  rs_cursor_require(
      request, file.found.scales != RS_INTEROP_FIXED || ciphertext->correction_factor == 1,
      RS_INVALID_ARGUMENT, "has a fixed technique, so the correction factor must be 1");
  if (request->status == RS_OK) {
    rs_output_bytes(output, request->data, request->at);
    write_members(&file, ciphertext, output);
  }
  free(file.archive.objects);
}
