// Plaintext: parms_id, which is zero in coefficient form, a count, the scale and an array.
#include "levels.h"
#include "limbs.h"
#include "parameters.h"
#include "writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct rs_parms_id coefficient_form = {{0}};

static struct rs_shape shape_of(const rs_seal_parameters *parameters,
                                const rs_seal_plaintext *fields) {
  if (fields->limbs == 0)
    return (struct rs_shape){1, 1, fields->count, &parameters->plain_modulus};
  return (struct rs_shape){1, fields->limbs, parameters->n, parameters->moduli};
}

static rs_status check_level(const rs_seal_parameters *parameters, size_t limbs,
                             rs_status failure) {
  if (limbs != 0)
    return rs_level_check(parameters, limbs, failure);
  if (parameters->scheme == RS_SEAL_CKKS)
    return RS_FAIL(failure, "the plaintext is in coefficient form, which CKKS does not have");
  return RS_OK;
}

static rs_status check_fields(const rs_seal_parameters *parameters,
                              const rs_seal_plaintext *fields) {
  if (fields->limbs == 0 && fields->count > parameters->n)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the plaintext has %zu coefficients, but N is %zu",
                   fields->count, parameters->n);
  if (fields->limbs != 0 && fields->count != fields->limbs * parameters->n)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the plaintext has %zu residues where %zu belong",
                   fields->count, fields->limbs * parameters->n);
  if (!isfinite(fields->scale) || fields->scale <= 0)
    return RS_FAIL(RS_INVALID_ARGUMENT, "a plaintext cannot have the scale %g", fields->scale);
  return RS_OK;
}

static rs_status read_fields(struct rs_reader *reader, const rs_seal_parameters *parameters,
                             rs_seal_plaintext *out_fields) {
  struct rs_parms_id id;
  *out_fields = (rs_seal_plaintext){.format = reader->format};
  RS_READ(reader, id);
  RS_READ(reader, out_fields->count);
  RS_READ(reader, out_fields->scale);
  if (memcmp(&id, &coefficient_form, sizeof id) != 0) {
    out_fields->limbs = rs_level_find(parameters, &id);
    if (out_fields->limbs == 0)
      return rs_level_fail_unknown();
    if (out_fields->limbs > rs_level_top(parameters))
      return RS_FAIL(RS_INVALID_FILE, "the SEAL file seems to hold a secret key, not a plaintext");
  }
  RS_TRY(check_level(parameters, out_fields->limbs, RS_INCOMPATIBLE));
  if (check_fields(parameters, out_fields) != RS_OK)
    return RS_FAIL(RS_INVALID_FILE, "the SEAL file is damaged or for other parameters: %s",
                   rs_error_message());
  return RS_OK;
}

static rs_status read_body(struct rs_reader *reader, const rs_seal_parameters *parameters,
                           rs_seal_plaintext *out_fields, struct rs_words *words) {
  RS_TRY(read_fields(reader, parameters, out_fields));
  uint64_t end;
  RS_TRY(rs_reader_enter(reader, &end));
  RS_READ(reader, words->limit);
  if (words->limit != out_fields->count)
    return RS_FAIL_DAMAGED("it claims %zu residues where %zu belong", words->limit,
                           out_fields->count);
  RS_TRY(rs_limbs_read(words, reader, shape_of(parameters, out_fields)));
  return rs_reader_leave(reader, end);
}

rs_status rs_seal_read_plaintext(const rs_seal_parameters *parameters, const void *data,
                                 size_t size, rs_seal_plaintext *out_plaintext) {
  RS_REQUIRE(out_plaintext);
  out_plaintext->residues = NULL;
  RS_TRY(rs_parameters_check(parameters));
  struct rs_reader reader;
  RS_TRY(rs_reader_open(&reader, data, size, RS_KIND_PLAINTEXT));
  struct rs_words words = {0};
  const rs_status status =
      rs_reader_close(&reader, read_body(&reader, parameters, out_plaintext, &words));
  if (status == RS_OK)
    out_plaintext->residues = words.words;
  else
    free(words.words);
  return status;
}

rs_status rs_seal_write_plaintext(const rs_seal_parameters *parameters,
                                  const rs_seal_plaintext *plaintext, void **out_data,
                                  size_t *out_size) {
  RS_REQUIRE_OUTPUT(out_data, out_size);
  RS_REQUIRE(plaintext);
  RS_TRY(rs_parameters_check(parameters));
  RS_TRY(check_level(parameters, plaintext->limbs, RS_INVALID_ARGUMENT));
  RS_TRY(check_fields(parameters, plaintext));
  RS_TRY(rs_limbs_check(plaintext->residues, shape_of(parameters, plaintext)));

  const struct rs_parms_id id =
      plaintext->limbs == 0 ? coefficient_form : rs_level_id(parameters, plaintext->limbs);
  const size_t size =
      RS_HEADER_BYTES + RS_PLAINTEXT_FIELD_BYTES + rs_record_array_bytes(plaintext->count);
  struct rs_writer writer;
  RS_TRY(rs_writer_open(&writer, plaintext->format, size));
  rs_writer_put_header(&writer, size);
  rs_writer_put(&writer, &id, sizeof id);
  rs_writer_put_word(&writer, plaintext->count);
  rs_writer_put(&writer, &plaintext->scale, sizeof plaintext->scale);
  rs_writer_put_array(&writer, plaintext->residues, plaintext->count);
  return rs_writer_close(&writer, out_data, out_size);
}
