// OpenFHE's binary files. They have no signature and no release number, and the classes' versions
// stay the same when a layout changes. So a release is known only by parsing to the last byte.
//
// Each file holds the whole context, and each polynomial states its primes.
#ifndef RINGSMITH_INTEROP_OPENFHE_H
#define RINGSMITH_INTEROP_OPENFHE_H

#include "cereal.h"
#include "format.h"

enum rs_openfhe_class {
  RS_OPENFHE_CONTEXT,
  RS_OPENFHE_PARAMETERS,
  RS_OPENFHE_RING,  // remembered with its number of primes
  RS_OPENFHE_PRIME, // remembered with its index
  RS_OPENFHE_BIG_INTEGER,
  RS_OPENFHE_INTEGER,
  RS_OPENFHE_ENCODING,
  RS_OPENFHE_SCHEME,
  RS_OPENFHE_CIPHERTEXT,
  RS_OPENFHE_KEY,
  RS_OPENFHE_POLYNOMIAL,
  RS_OPENFHE_LIMB,
  RS_OPENFHE_VECTOR,
  RS_OPENFHE_OTHER,
};

enum { RS_OPENFHE_EVALUATION_FORM = 0 };
enum { RS_OPENFHE_COEFFICIENTS = 1, RS_OPENFHE_SLOTS = 2, RS_OPENFHE_CKKS_SLOTS = 4 };

struct rs_openfhe {
  struct rs_cereal archive;
  const rs_interop_codec *codec; // that the file must suit, or NULL
  rs_interop_parameters found;
  size_t known; // how many of the moduli have been met
  char key_tag[RS_INTEROP_TAG_BYTES];
};

// Reads a pointer to the context. One that was read before is not read again.
void rs_openfhe_read_context(struct rs_openfhe *file);
// Each reads a pointer: to the prime of this index, or to the ring of the first `limbs` primes.
void rs_openfhe_read_prime(struct rs_openfhe *file, size_t index);
void rs_openfhe_read_ring(struct rs_openfhe *file, size_t limbs);
// Checks that the file has one modulus for this index, and that it is the codec's.
void rs_openfhe_meet_modulus(struct rs_openfhe *file, size_t index, uint64_t q);

// Reads a ciphertext up to its polynomials: the context and the key tag.
void rs_openfhe_read_ciphertext_start(struct rs_openfhe *file);
// The encoding of the codec's ciphertexts.
uint32_t rs_openfhe_encoding(const rs_interop_codec *codec);

void rs_openfhe_write_ciphertext(const rs_interop_codec *codec, struct rs_cursor *request,
                                 const rs_interop_ciphertext *ciphertext, struct rs_output *output);

#endif
