// EncryptionParameters: the scheme, N, a count, a record for each modulus and one for t.
#include "parameters.h"

#include "levels.h"
#include "reader.h"
#include "writer.h"

#include <string.h>

enum { MODULUS_BITS = 60, MODULUS_RECORD_BYTES = RS_HEADER_BYTES + RS_WORD_BYTES };

#define FAIL_LIMIT(...) RS_FAIL(RS_INVALID_ARGUMENT, "SEAL's parameters need " __VA_ARGS__)

static bool is_modulus(uint64_t value) { return value >= 2 && value >> MODULUS_BITS == 0; }

static rs_status check_sizes(const rs_seal_parameters *parameters) {
  const size_t n = parameters->n, count = parameters->modulus_count;
  if (parameters->scheme < RS_SEAL_BFV || parameters->scheme > RS_SEAL_BGV)
    return FAIL_LIMIT("a scheme from 1 to 3, not %u", parameters->scheme);
  if (n < 2 || n > RS_MAX_DEGREE || (n & (n - 1)) != 0)
    return FAIL_LIMIT("N to be a power of two from 2 to %d, not %zu", RS_MAX_DEGREE, n);
  if (count < 1 || count > RS_SEAL_MAX_MODULI)
    return FAIL_LIMIT("from 1 to %d moduli, not %zu", RS_SEAL_MAX_MODULI, count);
  return RS_OK;
}

rs_status rs_parameters_check(const rs_seal_parameters *parameters) {
  RS_REQUIRE(parameters);
  RS_TRY(check_sizes(parameters));
  for (size_t i = 0; i < parameters->modulus_count; ++i) {
    const uint64_t modulus = parameters->moduli[i];
    const bool is_special = i != 0 && i == parameters->modulus_count - 1;
    if (!is_modulus(modulus) && !(is_special && modulus == 0))
      return FAIL_LIMIT("moduli of 2 to %d bits, not %" PRIu64, MODULUS_BITS, modulus);
  }
  const uint64_t t = parameters->plain_modulus;
  if (parameters->scheme == RS_SEAL_CKKS && t != 0)
    return FAIL_LIMIT("no plain modulus in CKKS, but have %" PRIu64, t);
  if (parameters->scheme != RS_SEAL_CKKS && !is_modulus(t))
    return FAIL_LIMIT("a plain modulus of 2 to %d bits, not %" PRIu64, MODULUS_BITS, t);
  return RS_OK;
}

rs_status rs_parameters_check_whole(const rs_seal_parameters *parameters) {
  RS_TRY(rs_parameters_check(parameters));
  if (parameters->moduli[parameters->modulus_count - 1] == 0)
    return FAIL_LIMIT("their special prime here, but it is 0");
  return RS_OK;
}

rs_status rs_seal_parms_id(const rs_seal_parameters *parameters, size_t limbs, uint64_t out_id[4]) {
  RS_REQUIRE(out_id);
  RS_TRY(rs_parameters_check(parameters));
  RS_TRY(limbs == parameters->modulus_count
             ? rs_parameters_check_whole(parameters)
             : rs_level_check(parameters, limbs, RS_INVALID_ARGUMENT));
  const struct rs_parms_id id = rs_level_id(parameters, limbs);
  memcpy(out_id, id.words, sizeof id.words);
  return RS_OK;
}

static rs_status read_modulus(struct rs_reader *reader, uint64_t *out_modulus) {
  uint64_t end;
  RS_TRY(rs_reader_enter(reader, &end));
  RS_READ(reader, *out_modulus);
  return rs_reader_leave(reader, end);
}

static rs_status read_body(struct rs_reader *reader, rs_seal_parameters *out_parameters) {
  uint8_t scheme;
  RS_READ(reader, scheme);
  *out_parameters = (rs_seal_parameters){.format = reader->format, .scheme = scheme};
  RS_READ(reader, out_parameters->n);
  RS_READ(reader, out_parameters->modulus_count);
  if (check_sizes(out_parameters) != RS_OK)
    return RS_INVALID_FILE;
  for (size_t i = 0; i < out_parameters->modulus_count; ++i)
    RS_TRY(read_modulus(reader, &out_parameters->moduli[i]));
  RS_TRY(read_modulus(reader, &out_parameters->plain_modulus));
  return rs_parameters_check_whole(out_parameters) == RS_OK ? RS_OK : RS_INVALID_FILE;
}

rs_status rs_seal_read_parameters(const void *data, size_t size,
                                  rs_seal_parameters *out_parameters) {
  RS_REQUIRE(out_parameters);
  struct rs_reader reader;
  RS_TRY(rs_reader_open(&reader, data, size, RS_KIND_PARAMETERS));
  return rs_reader_close(&reader, read_body(&reader, out_parameters));
}

static void put_modulus(struct rs_writer *writer, uint64_t modulus) {
  rs_writer_put_header(writer, MODULUS_RECORD_BYTES);
  rs_writer_put_word(writer, modulus);
}

rs_status rs_seal_write_parameters(const rs_seal_parameters *parameters, void **out_data,
                                   size_t *out_size) {
  RS_REQUIRE_OUTPUT(out_data, out_size);
  RS_TRY(rs_parameters_check_whole(parameters));
  const size_t size = RS_HEADER_BYTES + RS_PARAMETER_FIELD_BYTES +
                      (parameters->modulus_count + 1) * MODULUS_RECORD_BYTES;
  struct rs_writer writer;
  RS_TRY(rs_writer_open(&writer, parameters->format, size));
  rs_writer_put_header(&writer, size);
  rs_writer_put_byte(&writer, (uint8_t)parameters->scheme);
  rs_writer_put_word(&writer, parameters->n);
  rs_writer_put_word(&writer, parameters->modulus_count);
  for (size_t i = 0; i < parameters->modulus_count; ++i)
    put_modulus(&writer, parameters->moduli[i]);
  put_modulus(&writer, parameters->plain_modulus);
  return rs_writer_close(&writer, out_data, out_size);
}
