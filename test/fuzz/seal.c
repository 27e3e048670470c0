// The input is a file of SEAL parameters, then a file that every reader is given under them. What
// a reader accepts, the writer must accept too.
#include "ringsmith_seal.h"

#include <stdlib.h>
#include <string.h>

enum {
  SIZE_OFFSET = 8,      // in a file's header
  MOST_RESIDUES = 1024, // of a polynomial, to keep a run short
};

#define READ_AND_WRITE(kind)                                                                       \
  do {                                                                                             \
    rs_seal_##kind object;                                                                         \
    if (rs_seal_read_##kind(parameters, data, size, &object) == RS_OK) {                           \
      if (rs_seal_write_##kind(parameters, &object, &written, &written_size) != RS_OK)             \
        abort();                                                                                   \
      rs_seal_free(written);                                                                       \
      rs_seal_free(object.residues);                                                               \
    }                                                                                              \
  } while (0)

static void read_as_each_kind(const rs_seal_parameters *parameters, const uint8_t *data,
                              size_t size) {
  void *written;
  size_t written_size;
  READ_AND_WRITE(ciphertext);
  READ_AND_WRITE(plaintext);
  READ_AND_WRITE(relin_key);

  const uint64_t element = 3;
  for (size_t wanted = 0; wanted <= 1; ++wanted) {
    rs_seal_galois_keys keys;
    if (rs_seal_read_galois_keys(parameters, data, size, wanted ? &element : NULL, wanted, &keys) !=
        RS_OK)
      continue;
    if (rs_seal_write_galois_keys(parameters, &keys, &written, &written_size) != RS_OK)
      abort();
    rs_seal_free(written);
    for (size_t i = 0; i < keys.count; ++i)
      rs_seal_free(keys.keys[i].residues);
    rs_seal_free(keys.keys);
  }
}

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t first = size;
  if (size >= SIZE_OFFSET + sizeof first)
    memcpy(&first, data + SIZE_OFFSET, sizeof first);
  first = first < size ? first : size;
  rs_seal_parameters parameters;
  if (rs_seal_read_parameters(data, first, &parameters) == RS_OK &&
      parameters.n * parameters.modulus_count <= MOST_RESIDUES)
    read_as_each_kind(&parameters, data + first, size - first);
  return 0;
}
