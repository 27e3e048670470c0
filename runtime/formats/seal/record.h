// A SEAL file is one record: a header, then a body that may be compressed and may nest others.
#ifndef RINGSMITH_SEAL_RECORD_H
#define RINGSMITH_SEAL_RECORD_H

#include "ringsmith_seal.h"
#include "status.h"

#include <inttypes.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they are");
_Static_assert(sizeof(size_t) == sizeof(uint64_t), "sizes are 64-bit words");

#define RS_FAIL_DAMAGED(...) RS_FAIL(RS_INVALID_FILE, "the SEAL file is damaged: " __VA_ARGS__)
#define RS_FAIL_CUT_SHORT(...) RS_FAIL(RS_INVALID_FILE, "the SEAL file is cut short: " __VA_ARGS__)
#define RS_FAIL_TRAILING(...)                                                                      \
  RS_FAIL(RS_INVALID_FILE, "the SEAL file has trailing bytes: " __VA_ARGS__)
#define RS_FAIL_OTHER_PARAMETERS(...)                                                              \
  RS_FAIL(RS_INCOMPATIBLE, "the SEAL file is for other parameters: " __VA_ARGS__)

enum {
  RS_RECORD_MAGIC = 0xa15e,
  RS_RECORD_MAJOR_VERSION = 4,
  RS_HEADER_BYTES = 16,
  RS_WORD_BYTES = 8,
  RS_PARMS_ID_BYTES = 32,
  // Before a ciphertext's array: parms_id, the NTT flag, parts, N, limbs, scale, correction factor.
  RS_CIPHERTEXT_FIELD_BYTES = RS_PARMS_ID_BYTES + 1 + 5 * RS_WORD_BYTES,
  // Before a plaintext's array: parms_id, count and scale.
  RS_PLAINTEXT_FIELD_BYTES = RS_PARMS_ID_BYTES + 2 * RS_WORD_BYTES,
  // Before the moduli of parameters: scheme, N and count.
  RS_PARAMETER_FIELD_BYTES = 1 + 2 * RS_WORD_BYTES,
};

enum { RS_MAX_DEGREE = 1 << 17 };

struct rs_record_header {
  uint16_t magic;
  uint8_t header_bytes, major_version, minor_version, compression;
  uint16_t reserved;
  uint64_t size; // as stored, with this header
};

// Whether the fields that are the same in all versions are right.
static inline bool rs_record_is_header(const struct rs_record_header *header) {
  return header->magic == RS_RECORD_MAGIC && header->header_bytes == RS_HEADER_BYTES &&
         header->reserved == 0;
}

// The size of the record that holds a count and that many words.
static inline size_t rs_record_array_bytes(size_t count) {
  return RS_HEADER_BYTES + (1 + count) * RS_WORD_BYTES;
}

#endif
