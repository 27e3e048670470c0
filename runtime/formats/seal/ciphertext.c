#include "ciphertext.h"

#include "levels.h"
#include "parameters.h"
#include "seed.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PARTS = 16 };

static struct rs_shape shape_of(const rs_seal_parameters *parameters,
                                const rs_seal_ciphertext *fields) {
  return (struct rs_shape){fields->parts, fields->limbs, parameters->n, parameters->moduli};
}

static rs_status check_fields(const rs_seal_parameters *parameters,
                              const rs_seal_ciphertext *fields) {
  if (fields->parts < 2 || fields->parts > MAX_PARTS)
    return RS_FAIL(RS_INVALID_ARGUMENT, "a ciphertext has from 2 to %d polynomials, not %zu",
                   MAX_PARTS, fields->parts);
  const double scale = fields->scale;
  if (parameters->scheme == RS_SEAL_CKKS ? !(isfinite(scale) && scale > 0) : scale != 1)
    return RS_FAIL(RS_INVALID_ARGUMENT, "a ciphertext of this scheme cannot have the scale %g",
                   scale);
  const uint64_t factor = fields->correction_factor;
  if (parameters->scheme == RS_SEAL_BGV ? factor == 0 || factor >= parameters->plain_modulus
                                        : factor != 1)
    return RS_FAIL(RS_INVALID_ARGUMENT,
                   "a ciphertext of these parameters cannot have the correction factor %" PRIu64,
                   factor);
  return RS_OK;
}

rs_status rs_ciphertext_read_fields(struct rs_reader *reader, const rs_seal_parameters *parameters,
                                    rs_seal_ciphertext *out_fields) {
  struct rs_parms_id id;
  uint8_t is_ntt;
  size_t n;
  *out_fields = (rs_seal_ciphertext){.format = reader->format};
  RS_READ(reader, id);
  RS_READ(reader, is_ntt);
  RS_READ(reader, out_fields->parts);
  RS_READ(reader, n);
  RS_READ(reader, out_fields->limbs);
  RS_READ(reader, out_fields->scale);
  RS_READ(reader, out_fields->correction_factor);
  out_fields->is_ntt = is_ntt;

  if (out_fields->parts == 0)
    return RS_FAIL(RS_INVALID_FILE, "the SEAL file holds an empty ciphertext");
  const size_t limbs = rs_level_find(parameters, &id);
  if (limbs == 0 && n != parameters->n)
    return RS_FAIL_OTHER_PARAMETERS("its N is %zu, not %zu", n, parameters->n);
  if (limbs == 0 && out_fields->limbs > parameters->modulus_count)
    return RS_FAIL_OTHER_PARAMETERS("it has %zu limbs, more than their %zu moduli",
                                    out_fields->limbs, parameters->modulus_count);
  if (limbs == 0 || parameters->moduli[limbs - 1] == 0)
    return rs_level_fail_unknown();
  if (n != parameters->n || out_fields->limbs != limbs)
    return RS_FAIL_DAMAGED("it claims %zu limbs of %zu words, but its parms_id means %zu of %zu",
                           out_fields->limbs, n, limbs, parameters->n);
  if (is_ntt > 1)
    return RS_FAIL_DAMAGED("its NTT flag is %u", is_ntt);
  if (check_fields(parameters, out_fields) != RS_OK)
    return RS_FAIL_DAMAGED("%s", rs_error_message());
  return RS_OK;
}

static rs_status read_seed(struct rs_reader *reader, struct rs_seed *out_seed) {
  uint64_t end;
  RS_TRY(rs_reader_enter(reader, &end));
  RS_READ(reader, out_seed->generator);
  RS_READ(reader, out_seed->words);
  if (out_seed->generator != RS_GENERATOR_BLAKE2XB && out_seed->generator != RS_GENERATOR_SHAKE256)
    return RS_FAIL_DAMAGED("its seed's generator, %u, is unknown", out_seed->generator);
  return rs_reader_leave(reader, end);
}

rs_status rs_ciphertext_read_residues(struct rs_reader *reader,
                                      const rs_seal_parameters *parameters,
                                      const rs_seal_ciphertext *fields, bool are_wanted,
                                      struct rs_words *words) {
  struct rs_shape stored = shape_of(parameters, fields);
  const size_t part_words = stored.limbs * stored.n;
  uint64_t end, count;
  RS_TRY(rs_reader_enter(reader, &end));
  RS_READ(reader, count);
  const bool is_seeded = stored.parts == 2 && count == part_words;
  if (is_seeded)
    stored.parts = 1;
  if (count != stored.parts * part_words)
    return RS_FAIL_DAMAGED("it claims %" PRIu64 " residues where %zu belong", count,
                           stored.parts * part_words);
  RS_TRY(rs_limbs_read(words, reader, stored));
  RS_TRY(rs_reader_leave(reader, end));
  if (!is_seeded)
    return RS_OK;

  struct rs_seed seed;
  RS_TRY(read_seed(reader, &seed));
  if (are_wanted) {
    RS_TRY(rs_limbs_extend(words, reader, part_words));
    rs_seed_expand(&seed, stored.moduli, stored.limbs, stored.n,
                   words->words + words->count - part_words);
  }
  return RS_OK;
}

static rs_status read_body(struct rs_reader *reader, const rs_seal_parameters *parameters,
                           rs_seal_ciphertext *out_fields, struct rs_words *words) {
  RS_TRY(rs_ciphertext_read_fields(reader, parameters, out_fields));
  if (out_fields->limbs > rs_level_top(parameters))
    return RS_FAIL(RS_INVALID_FILE, "the SEAL file seems to hold a public key, not a ciphertext: "
                                    "it has a limb for the special prime");
  RS_TRY(rs_level_check(parameters, out_fields->limbs, RS_INCOMPATIBLE));
  words->limit = out_fields->parts * out_fields->limbs * parameters->n;
  return rs_ciphertext_read_residues(reader, parameters, out_fields, true, words);
}

rs_status rs_seal_read_ciphertext(const rs_seal_parameters *parameters, const void *data,
                                  size_t size, rs_seal_ciphertext *out_ciphertext) {
  RS_REQUIRE(out_ciphertext);
  out_ciphertext->residues = NULL;
  RS_TRY(rs_parameters_check(parameters));
  struct rs_reader reader;
  RS_TRY(rs_reader_open(&reader, data, size, RS_KIND_CIPHERTEXT));
  struct rs_words words = {0};
  const rs_status status =
      rs_reader_close(&reader, read_body(&reader, parameters, out_ciphertext, &words));
  if (status == RS_OK)
    out_ciphertext->residues = words.words;
  else
    free(words.words);
  return status;
}

size_t rs_ciphertext_bytes(size_t count) {
  return RS_HEADER_BYTES + RS_CIPHERTEXT_FIELD_BYTES + rs_record_array_bytes(count);
}

void rs_ciphertext_put(struct rs_writer *writer, const rs_seal_parameters *parameters,
                       const rs_seal_ciphertext *ciphertext) {
  const size_t count = ciphertext->parts * ciphertext->limbs * parameters->n;
  const struct rs_parms_id id = rs_level_id(parameters, ciphertext->limbs);
  rs_writer_put_header(writer, rs_ciphertext_bytes(count));
  rs_writer_put(writer, &id, sizeof id);
  rs_writer_put_byte(writer, ciphertext->is_ntt);
  rs_writer_put_word(writer, ciphertext->parts);
  rs_writer_put_word(writer, parameters->n);
  rs_writer_put_word(writer, ciphertext->limbs);
  rs_writer_put(writer, &ciphertext->scale, sizeof ciphertext->scale);
  rs_writer_put_word(writer, ciphertext->correction_factor);
  rs_writer_put_array(writer, ciphertext->residues, count);
}

rs_status rs_seal_write_ciphertext(const rs_seal_parameters *parameters,
                                   const rs_seal_ciphertext *ciphertext, void **out_data,
                                   size_t *out_size) {
  RS_REQUIRE_OUTPUT(out_data, out_size);
  RS_REQUIRE(ciphertext);
  RS_TRY(rs_parameters_check(parameters));
  RS_TRY(rs_level_check(parameters, ciphertext->limbs, RS_INVALID_ARGUMENT));
  RS_TRY(check_fields(parameters, ciphertext));
  RS_TRY(rs_limbs_check(ciphertext->residues, shape_of(parameters, ciphertext)));
  const size_t count = ciphertext->parts * ciphertext->limbs * parameters->n;
  struct rs_writer writer;
  RS_TRY(rs_writer_open(&writer, ciphertext->format, rs_ciphertext_bytes(count)));
  rs_ciphertext_put(&writer, parameters, ciphertext);
  return rs_writer_close(&writer, out_data, out_size);
}
