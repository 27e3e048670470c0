// Lattigo's MarshalBinary. A polynomial is its number of limbs, and for each limb N and the
// residues. It does not state its primes.
#ifndef RINGSMITH_INTEROP_LATTIGO_H
#define RINGSMITH_INTEROP_LATTIGO_H

#include "format.h"

enum rs_lattigo_kind {
  RS_LATTIGO_UNKNOWN,
  RS_LATTIGO_PARAMETERS,
  RS_LATTIGO_CIPHERTEXT, // or a plaintext
  RS_LATTIGO_RELINEARIZATION_KEY,
  RS_LATTIGO_GALOIS_KEY,
  RS_LATTIGO_KEY_SET,
};

enum rs_lattigo_kind rs_lattigo_kind_of(struct rs_cursor start);

// Fails unless `holds`, and then says what the file has in place of what is `wanted`.
bool rs_lattigo_require_kind(struct rs_cursor *cursor, bool holds, const char *wanted);

// Reads a polynomial under `count` moduli from index `first` on, as `rs_limb_read` does.
void rs_lattigo_read_polynomial(const rs_interop_codec *codec, struct rs_cursor *cursor,
                                size_t first, size_t count, uint64_t element, uint64_t *out_limbs);

void rs_lattigo_read_parameters(struct rs_cursor *cursor, rs_interop_parameters *out_parameters);
void rs_lattigo_read_keys(const rs_interop_codec *codec, struct rs_cursor *cursor,
                          struct rs_key_list *list);

#endif
