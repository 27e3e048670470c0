// The input is a length of 4 bytes, a file of that length with parameters of OpenFHE or Lattigo,
// and a file that every reader is given under them. A ciphertext that is read must survive being
// written and read again.
#include "ringsmith_interop.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RESIDUES = 1024 }; // of a polynomial, to keep a run short

static void read_ciphertext(const rs_interop_codec *codec, size_t n, const uint8_t *data,
                            size_t size) {
  rs_interop_ciphertext first, second;
  void *written;
  size_t written_size;
  if (rs_interop_read_ciphertext(codec, data, size, &first) != RS_OK)
    return;
  if (rs_interop_write_ciphertext(codec, data, size, &first, &written, &written_size) != RS_OK ||
      rs_interop_read_ciphertext(codec, written, written_size, &second) != RS_OK ||
      first.parts != second.parts || first.limbs != second.limbs || first.scale != second.scale ||
      memcmp(first.residues, second.residues, first.parts * first.limbs * n * 8) != 0)
    abort();
  rs_interop_free(written);
  rs_interop_free(first.residues);
  rs_interop_free(second.residues);
}

static void read_keys(const rs_interop_codec *codec, const uint8_t *data, size_t size) {
  const uint64_t element = 5;
  for (size_t wanted = 0; wanted <= 1; ++wanted) {
    rs_interop_keys keys;
    if (rs_interop_read_keys(codec, data, size, wanted ? &element : NULL, wanted, &keys) != RS_OK)
      continue;
    for (size_t i = 0; i < keys.count; ++i)
      rs_interop_free(keys.keys[i].residues);
    rs_interop_free(keys.keys);
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint32_t first;
  if (size < sizeof first)
    return 0;
  memcpy(&first, data, sizeof first);
  data += sizeof first;
  size -= sizeof first;
  first = first < size ? first : (uint32_t)size;
  // A copy, so that the sanitizer sees a read past its end.
  uint8_t *copy = malloc(first + !first);
  rs_interop_parameters parameters;
  rs_interop_codec *codec;
  if (copy && rs_interop_read_parameters(memcpy(copy, data, first), first, &parameters) == RS_OK &&
      parameters.n * (parameters.limbs + parameters.special_limbs) <= MOST_RESIDUES) {
    if (rs_interop_codec_create(&parameters, &codec) != RS_OK)
      abort();
    read_ciphertext(codec, parameters.n, data + first, size - first);
    // The first file is read too, since OpenFHE's keys are their own parameters.
    read_keys(codec, copy, first);
    read_keys(codec, data + first, size - first);
    rs_interop_codec_destroy(codec);
  }
  free(copy);
  return 0;
}
