// Reads and writes the files of Microsoft SEAL 4.x. Link with libringsmith_seal; libringsmith is
// not needed. Any number of threads may call it at once.
//
// A reader takes untrusted bytes. It gives RS_INVALID_FILE for a file that is damaged, of another
// kind or of another major version, and RS_INCOMPATIBLE for one that is sound but is for other
// parameters or lacks a key. A writer gives RS_INVALID_ARGUMENT for what a reader would refuse.
// After a failure there is nothing to free.
#ifndef RINGSMITH_SEAL_H
#define RINGSMITH_SEAL_H

#include "ringsmith.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

// Describes the calling thread's latest failure. Valid until its next call of this library.
const char *rs_seal_error_message(void);

// Frees an array that a reader made, or a writer's bytes. Accepts NULL.
void rs_seal_free(void *memory);

enum { RS_SEAL_MAX_MODULI = 256 };

typedef enum rs_seal_scheme { RS_SEAL_BFV = 1, RS_SEAL_CKKS = 2, RS_SEAL_BGV = 3 } rs_seal_scheme;

typedef enum rs_seal_compression {
  RS_SEAL_UNCOMPRESSED = 0,
  RS_SEAL_ZLIB = 1,
  RS_SEAL_ZSTD = 2,
} rs_seal_compression;

// How an object was stored, or is to be. SEAL before 4.4 loads only its own minor version, and a
// build may lack the compressors, so give an answer the format of its request.
typedef struct rs_seal_format {
  uint8_t major_version, minor_version;
  rs_seal_compression compression;
} rs_seal_format;

typedef struct rs_seal_parameters {
  rs_seal_format format;
  rs_seal_scheme scheme;
  size_t n;
  uint64_t plain_modulus; // 0 for CKKS
  size_t modulus_count;
  // The last of two or more is the special prime. Ciphertexts and plaintexts do not depend on it,
  // so it may be 0 if it is unknown.
  uint64_t moduli[RS_SEAL_MAX_MODULI];
} rs_seal_parameters;

rs_status rs_seal_read_parameters(const void *data, size_t size,
                                  rs_seal_parameters *out_parameters);
rs_status rs_seal_write_parameters(const rs_seal_parameters *parameters, void **out_data,
                                   size_t *out_size);

// Gives SEAL's name for the level of the first `limbs` moduli. Keys are at the level of them all.
rs_status rs_seal_parms_id(const rs_seal_parameters *parameters, size_t limbs, uint64_t out_id[4]);

typedef struct rs_seal_ciphertext {
  rs_seal_format format;
  size_t parts; // from 2 to 16
  size_t limbs; // its level
  bool is_ntt;
  double scale;               // 1 except in CKKS
  uint64_t correction_factor; // 1 except in BGV
  uint64_t *residues;         // [parts][limbs][n]
} rs_seal_ciphertext;

// Finds the level, and expands a seed. The caller frees `residues`.
rs_status rs_seal_read_ciphertext(const rs_seal_parameters *parameters, const void *data,
                                  size_t size, rs_seal_ciphertext *out_ciphertext);
rs_status rs_seal_write_ciphertext(const rs_seal_parameters *parameters,
                                   const rs_seal_ciphertext *ciphertext, void **out_data,
                                   size_t *out_size);

typedef struct rs_seal_plaintext {
  rs_seal_format format;
  size_t limbs; // its level in NTT form, or 0 in coefficient form
  size_t count; // of residues
  double scale;
  uint64_t *residues; // [limbs][n], or up to n coefficients modulo the plain modulus
} rs_seal_plaintext;

// The caller frees `residues`.
rs_status rs_seal_read_plaintext(const rs_seal_parameters *parameters, const void *data,
                                 size_t size, rs_seal_plaintext *out_plaintext);
rs_status rs_seal_write_plaintext(const rs_seal_parameters *parameters,
                                  const rs_seal_plaintext *plaintext, void **out_data,
                                  size_t *out_size);

// With L data primes a key is [L][2][L + 1][n] in NTT form: digit, part, limb, coefficient.
typedef struct rs_seal_relin_key {
  rs_seal_format format;
  uint64_t *residues;
} rs_seal_relin_key;

// The caller frees `residues`.
rs_status rs_seal_read_relin_key(const rs_seal_parameters *parameters, const void *data,
                                 size_t size, rs_seal_relin_key *out_key);
rs_status rs_seal_write_relin_key(const rs_seal_parameters *parameters,
                                  const rs_seal_relin_key *key, void **out_data, size_t *out_size);

typedef struct rs_seal_galois_key {
  uint64_t element;   // g, odd and below 2n, of the map from X to X^g
  uint64_t *residues; // shaped like a relinearization key's
} rs_seal_galois_key;

typedef struct rs_seal_galois_keys {
  rs_seal_format format;
  size_t count;
  rs_seal_galois_key *keys; // in ascending order of element
} rs_seal_galois_keys;

// Keeps the keys for `elements`, which must all be present, or every key if `elements` is NULL.
// The caller frees each key's `residues`, and `keys`.
rs_status rs_seal_read_galois_keys(const rs_seal_parameters *parameters, const void *data,
                                   size_t size, const uint64_t *elements, size_t element_count,
                                   rs_seal_galois_keys *out_keys);
rs_status rs_seal_write_galois_keys(const rs_seal_parameters *parameters,
                                    const rs_seal_galois_keys *keys, void **out_data,
                                    size_t *out_size);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
