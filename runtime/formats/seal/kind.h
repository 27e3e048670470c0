// A file does not say what it holds, but the place of its first nested record gives that away.
#ifndef RINGSMITH_SEAL_KIND_H
#define RINGSMITH_SEAL_KIND_H

#include "record.h"

enum rs_kind {
  RS_KIND_UNKNOWN,
  RS_KIND_PARAMETERS,
  RS_KIND_CIPHERTEXT, // or a public key
  RS_KIND_PLAINTEXT,  // or a secret key
  RS_KIND_RELIN_KEY,
  RS_KIND_GALOIS_KEYS,
};

// This much of a body is enough to tell.
enum { RS_KIND_PREFIX_BYTES = RS_CIPHERTEXT_FIELD_BYTES + RS_HEADER_BYTES };

rs_status rs_kind_check(enum rs_kind expected, const unsigned char *prefix, size_t size);

#endif
