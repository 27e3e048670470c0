#include "kind.h"

#include <string.h>

static const char *const names[] = {
    [RS_KIND_PARAMETERS] = "parameters",   [RS_KIND_CIPHERTEXT] = "a ciphertext",
    [RS_KIND_PLAINTEXT] = "a plaintext",   [RS_KIND_RELIN_KEY] = "a relinearization key",
    [RS_KIND_GALOIS_KEYS] = "Galois keys",
};

static bool has_header_at(const unsigned char *prefix, size_t size, size_t offset) {
  struct rs_record_header header;
  if (size < offset + sizeof header)
    return false;
  memcpy(&header, prefix + offset, sizeof header);
  return rs_record_is_header(&header);
}

static enum rs_kind guess(const unsigned char *prefix, size_t size) {
  if (has_header_at(prefix, size, RS_PARAMETER_FIELD_BYTES))
    return RS_KIND_PARAMETERS;
  if (size < RS_PLAINTEXT_FIELD_BYTES)
    return RS_KIND_UNKNOWN;

  // Keys have these where a plaintext has its count and its scale, which is large as an integer.
  uint64_t entries, digits;
  memcpy(&entries, prefix + RS_PARMS_ID_BYTES, sizeof entries);
  memcpy(&digits, prefix + RS_PARMS_ID_BYTES + sizeof entries, sizeof digits);
  const enum rs_kind keys = entries == 1 ? RS_KIND_RELIN_KEY : RS_KIND_GALOIS_KEYS;
  if (has_header_at(prefix, size, RS_PLAINTEXT_FIELD_BYTES))
    return digits != 0 && digits < RS_SEAL_MAX_MODULI ? keys : RS_KIND_PLAINTEXT;
  if (has_header_at(prefix, size, RS_CIPHERTEXT_FIELD_BYTES))
    return RS_KIND_CIPHERTEXT;
  return digits == 0 && entries != 0 && entries <= RS_MAX_DEGREE ? keys : RS_KIND_UNKNOWN;
}

rs_status rs_kind_check(enum rs_kind expected, const unsigned char *prefix, size_t size) {
  const enum rs_kind kind = guess(prefix, size);
  if (kind == RS_KIND_UNKNOWN)
    return RS_FAIL(RS_INVALID_FILE, "the SEAL file is damaged, or holds something other than %s",
                   names[expected]);
  if (kind != expected)
    return RS_FAIL(RS_INVALID_FILE, "the SEAL file seems to hold %s, not %s", names[kind],
                   names[expected]);
  return RS_OK;
}
