// The public functions. They check their arguments, and pass a file to its library's format.
#include "format.h"

#include <stdlib.h>

static const struct rs_format *format_of(rs_interop_library library) {
  return library == RS_INTEROP_OPENFHE ? &rs_openfhe_format : &rs_lattigo_format;
}

const char *rs_interop_error_message(void) { return rs_error_message(); }

void rs_interop_free(void *memory) { free(memory); }

rs_interop_library rs_interop_library_of(const void *data, size_t size) {
  const struct rs_cursor start = {.data = data, .size = data ? size : 0};
  if (rs_openfhe_format.recognises(start))
    return RS_INTEROP_OPENFHE;
  return rs_lattigo_format.recognises(start) ? RS_INTEROP_LATTIGO : RS_INTEROP_UNKNOWN;
}

static rs_status open_file(rs_interop_library library, const void *data, size_t size,
                           struct rs_cursor *out_cursor) {
  const struct rs_format *format = format_of(library);
  if (rs_interop_library_of(data, size) != library)
    return RS_FAIL(RS_INVALID_FILE, "the data is not a file of %s", format->library);
  *out_cursor = (struct rs_cursor){data, size, 0, format->library, format->damaged, RS_OK};
  return RS_OK;
}

rs_status rs_interop_read_parameters(const void *data, size_t size,
                                     rs_interop_parameters *out_parameters) {
  RS_REQUIRE(out_parameters);
  rs_interop_parameters found = {.library = rs_interop_library_of(data, size)};
  if (found.library == RS_INTEROP_UNKNOWN)
    return RS_FAIL(RS_INVALID_FILE, "the data is not a file of OpenFHE or Lattigo");
  struct rs_cursor cursor;
  RS_TRY(open_file(found.library, data, size, &cursor));
  format_of(found.library)->read_parameters(&cursor, &found);
  RS_TRY(rs_cursor_finish(&cursor));
  const char *fault = rs_fault_of_parameters(&found);
  if (fault)
    return RS_FAIL(RS_INCOMPATIBLE, "in the %s file, %s", cursor.library, fault);
  *out_parameters = found;
  return RS_OK;
}

rs_status rs_interop_read_ciphertext(const rs_interop_codec *codec, const void *data, size_t size,
                                     rs_interop_ciphertext *out_ciphertext) {
  RS_REQUIRE(codec);
  RS_REQUIRE(out_ciphertext);
  struct rs_cursor cursor;
  RS_TRY(open_file(codec->parameters.library, data, size, &cursor));
  rs_interop_ciphertext found = {0};
  format_of(codec->parameters.library)->read_ciphertext(codec, &cursor, &found);
  const char *fault = rs_fault_of_ciphertext(&codec->parameters, &found);
  if (fault)
    rs_cursor_expect(&cursor, false, fault);
  if (rs_cursor_finish(&cursor) == RS_OK)
    *out_ciphertext = found;
  else
    free(found.residues);
  return cursor.status;
}

static rs_status check_ciphertext(const rs_interop_parameters *parameters,
                                  const rs_interop_ciphertext *ciphertext) {
  const char *fault = rs_fault_of_ciphertext(parameters, ciphertext);
  if (fault)
    return RS_FAIL(RS_INVALID_ARGUMENT, "cannot write the ciphertext: %s is out of range", fault);
  RS_REQUIRE(ciphertext->residues);
  for (size_t row = 0; row < ciphertext->parts * ciphertext->limbs; ++row) {
    const uint64_t q = parameters->moduli[row % ciphertext->limbs];
    for (size_t i = 0; i < parameters->n; ++i)
      if (ciphertext->residues[row * parameters->n + i] >= q)
        return RS_FAIL(RS_INVALID_ARGUMENT, "cannot write the ciphertext: a residue is unreduced");
  }
  return RS_OK;
}

rs_status rs_interop_write_ciphertext(const rs_interop_codec *codec, const void *request,
                                      size_t request_size, const rs_interop_ciphertext *ciphertext,
                                      void **out_data, size_t *out_size) {
  RS_REQUIRE(codec);
  RS_REQUIRE(ciphertext);
  RS_REQUIRE(out_data);
  RS_REQUIRE(out_size);
  RS_TRY(check_ciphertext(&codec->parameters, ciphertext));
  const struct rs_format *format = format_of(codec->parameters.library);
  struct rs_cursor cursor;
  RS_TRY(open_file(codec->parameters.library, request, request_size, &cursor));
  struct rs_output counted = {0};
  format->write_ciphertext(codec, &cursor, ciphertext, &counted);
  RS_TRY(cursor.status);
  struct rs_output output = {malloc(counted.size), 0};
  if (!output.data)
    return RS_FAIL_HOST_MEMORY();
  cursor.at = 0;
  format->write_ciphertext(codec, &cursor, ciphertext, &output);
  if (cursor.status != RS_OK) {
    free(output.data);
    return cursor.status;
  }
  *out_data = output.data;
  *out_size = output.size;
  return RS_OK;
}

rs_status rs_interop_read_keys(const rs_interop_codec *codec, const void *data, size_t size,
                               const uint64_t *elements, size_t element_count,
                               rs_interop_keys *out_keys) {
  RS_REQUIRE(codec);
  RS_REQUIRE(out_keys);
  struct rs_cursor cursor;
  RS_TRY(open_file(codec->parameters.library, data, size, &cursor));
  if (!codec->parameters.special_limbs)
    return RS_FAIL(RS_INCOMPATIBLE, "keys need special primes, but the parameters have none");
  struct rs_key_list list = {.wanted = elements, .wanted_count = elements ? element_count : 0};
  format_of(codec->parameters.library)->read_keys(codec, &cursor, &list);
  if (rs_cursor_finish(&cursor) == RS_OK) {
    *out_keys = list.found;
    return RS_OK;
  }
  for (size_t i = 0; i < list.found.count; ++i)
    free(list.found.keys[i].residues);
  free(list.found.keys);
  return cursor.status;
}
