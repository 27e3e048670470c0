// Reads and writes the binary files of OpenFHE 1.4.2 to 1.6 (CKKS and BGV) and of Lattigo 6 (CKKS).
// Link with libringsmith_interop; libringsmith is not needed. Any number of threads may call it at
// once, also with one codec.
//
// Residues come and go as a program's operands have them: in evaluation form under the least roots
// of unity, not in Montgomery form, and with keys that switch from s(X^g) to s.
//
// A reader takes untrusted bytes. It gives RS_INVALID_FILE for a file that is damaged, of another
// kind or of another release, and RS_INCOMPATIBLE for one that is for other parameters or uses what
// Ringsmith lacks. After a failure there is nothing to free.
#ifndef RINGSMITH_INTEROP_H
#define RINGSMITH_INTEROP_H

#include "ringsmith.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// Describes the calling thread's latest failure. Valid until its next call of this library.
const char *rs_interop_error_message(void);

// Frees an array that a reader made, or a writer's bytes. Accepts NULL.
void rs_interop_free(void *memory);

enum { RS_INTEROP_MAX_MODULI = 256, RS_INTEROP_TAG_BYTES = 129 };

typedef enum rs_interop_library {
  RS_INTEROP_UNKNOWN = 0,
  RS_INTEROP_OPENFHE = 1,
  RS_INTEROP_LATTIGO = 2,
} rs_interop_library;

// Tells whose file this is. Its first 512 bytes are enough.
rs_interop_library rs_interop_library_of(const void *data, size_t size);

// The scale, or BGV's correction factor, that the library expects on each level.
typedef enum rs_interop_scales {
  RS_INTEROP_ANY_SCALE = 0, // Lattigo
  RS_INTEROP_FIXED = 1,     // FIXEDMANUAL and FIXEDAUTO
  RS_INTEROP_FLEXIBLE = 2,  // FLEXIBLEAUTO
  RS_INTEROP_EXTENDED = 3,  // FLEXIBLEAUTOEXT
} rs_interop_scales;

typedef struct rs_interop_parameters {
  rs_interop_library library;
  rs_interop_scales scales;
  size_t n;
  uint64_t plain_modulus; // BGV's, or 0 for CKKS
  size_t scale_bits;      // of CKKS's default scale; no reader depends on it
  size_t slots;           // OpenFHE's batch size in CKKS, or 0; no reader depends on it
  size_t limbs;           // how many data primes there are
  size_t special_limbs;   // 0 if there are none, or if they are unknown
  size_t digit_size;      // the limbs in a digit of a key
  uint64_t moduli[RS_INTEROP_MAX_MODULI]; // the data primes, then the special ones
} rs_interop_parameters;

// Reads Lattigo's ckks.Parameters or OpenFHE's CryptoContext. The latter lacks the special primes,
// so a file of OpenFHE's relinearization or rotation keys serves too, and gives those as well.
rs_status rs_interop_read_parameters(const void *data, size_t size,
                                     rs_interop_parameters *out_parameters);

// Checked parameters, with their roots of unity. Finding those takes N products for each prime.
typedef struct rs_interop_codec rs_interop_codec;

rs_status rs_interop_codec_create(const rs_interop_parameters *parameters,
                                  rs_interop_codec **out_codec);
// Accepts NULL.
void rs_interop_codec_destroy(rs_interop_codec *codec);

typedef struct rs_interop_ciphertext {
  size_t parts;               // 2 or 3, or 1 for a plaintext of Lattigo
  size_t limbs;               // its level
  size_t slots;               // that the client decodes in CKKS: a power of two, up to n / 2
  double scale;               // 1 in BGV
  uint64_t correction_factor; // 1 in CKKS
  size_t scale_degree;        // OpenFHE's noiseScaleDeg: 2 if a rescaling is due. Otherwise 1
  uint64_t *residues;         // [parts][limbs][n]
  char key_tag[RS_INTEROP_TAG_BYTES]; // OpenFHE's name for the secret key, or ""
} rs_interop_ciphertext;

// The caller frees `residues`.
rs_status rs_interop_read_ciphertext(const rs_interop_codec *codec, const void *data, size_t size,
                                     rs_interop_ciphertext *out_ciphertext);

// Writes the answer to a request, which is the file of any of the client's ciphertexts. What the
// client needs beside `ciphertext` is copied from there, as is the key tag. Gives
// RS_INVALID_ARGUMENT for a ciphertext that the reader would refuse.
rs_status rs_interop_write_ciphertext(const rs_interop_codec *codec, const void *request,
                                      size_t request_size, const rs_interop_ciphertext *ciphertext,
                                      void **out_data, size_t *out_size);

typedef struct rs_interop_key {
  uint64_t element; // g, odd and below 2n, of the map from X to X^g; 0 for relinearization
  size_t limbs;     // of data, which in Lattigo may be fewer than the parameters have
  // [ceil(limbs / digit_size)][2][limbs + special_limbs][n], or NULL if it was not asked for
  uint64_t *residues;
} rs_interop_key;

typedef struct rs_interop_keys {
  size_t count;
  rs_interop_key *keys; // every key of the file, in the file's order
  char key_tag[RS_INTEROP_TAG_BYTES];
} rs_interop_keys;

// Reads either kind of OpenFHE's evaluation keys, or Lattigo's relinearization key, Galois key or
// key set. Only the keys for `elements` get residues, or all of them if `elements` is NULL. The
// caller frees each key's `residues`, and `keys`.
rs_status rs_interop_read_keys(const rs_interop_codec *codec, const void *data, size_t size,
                               const uint64_t *elements, size_t element_count,
                               rs_interop_keys *out_keys);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
