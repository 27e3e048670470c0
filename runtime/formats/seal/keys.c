// RelinKeys and GaloisKeys: parms_id, a count of entries, and in each a count of digits and that
// many ciphertexts. Entry i is for the Galois element 2i + 1; a relinearization key is the only
// entry.
#include "array.h"
#include "ciphertext.h"
#include "levels.h"
#include "parameters.h"

// The parameters allow N keys, which is no useful bound. But a key's residues are uniform, so a
// file of real keys shrinks at most 2 times by seeds, and 64 / log2(5) times by compression.
enum { MAX_EXPANSION = 64 };

struct selection {
  const uint64_t *elements; // NULL for all
  size_t count;
};

static size_t digit_count(const rs_seal_parameters *parameters) {
  return parameters->modulus_count - 1;
}

static size_t digit_words(const rs_seal_parameters *parameters) {
  return 2 * parameters->modulus_count * parameters->n;
}

static size_t key_words(const rs_seal_parameters *parameters) {
  return digit_count(parameters) * digit_words(parameters);
}

static rs_status check_parameters(const rs_seal_parameters *parameters) {
  RS_TRY(rs_parameters_check_whole(parameters));
  if (rs_level_top(parameters) == parameters->modulus_count)
    return RS_FAIL(RS_INVALID_ARGUMENT, "these parameters have no special prime, and so no keys");
  return RS_OK;
}

static bool is_selected(struct selection selection, uint64_t element) {
  for (size_t i = 0; i < selection.count; ++i)
    if (selection.elements[i] == element)
      return true;
  return !selection.elements;
}

static rs_status read_digits(struct rs_reader *reader, const rs_seal_parameters *parameters,
                             bool is_wanted, struct rs_words *words) {
  for (size_t digit = 0; digit < digit_count(parameters); ++digit) {
    uint64_t end;
    rs_seal_ciphertext fields;
    RS_TRY(rs_reader_enter(reader, &end));
    RS_TRY(rs_ciphertext_read_fields(reader, parameters, &fields));
    if (fields.parts != 2 || fields.limbs != parameters->modulus_count || !fields.is_ntt)
      return RS_FAIL_DAMAGED("digit %zu of a key is not 2 polynomials of %zu limbs in NTT form",
                             digit, parameters->modulus_count);
    if (!is_wanted)
      words->count = 0;
    RS_TRY(rs_ciphertext_read_residues(reader, parameters, &fields, is_wanted, words));
    RS_TRY(rs_reader_leave(reader, end));
  }
  return RS_OK;
}

static rs_status read_key(struct rs_reader *reader, const rs_seal_parameters *parameters,
                          uint64_t element, bool is_wanted, rs_seal_galois_keys *keys) {
  struct rs_words words = {.limit = is_wanted ? key_words(parameters) : digit_words(parameters)};
  const rs_status status = read_digits(reader, parameters, is_wanted, &words);
  if (status == RS_OK && is_wanted)
    keys->keys[keys->count++] = (rs_seal_galois_key){element, words.words};
  else
    free(words.words);
  return status;
}

static rs_status read_entry_count(struct rs_reader *reader, const rs_seal_parameters *parameters,
                                  size_t *out_entries) {
  struct rs_parms_id id;
  RS_READ(reader, id);
  RS_READ(reader, *out_entries);
  const size_t limbs = rs_level_find(parameters, &id);
  if (limbs != parameters->modulus_count)
    return RS_FAIL_OTHER_PARAMETERS(
        "its keys were made for another scheme, N, list of moduli or plain modulus");
  if (*out_entries > parameters->n)
    return RS_FAIL_DAMAGED("it claims %zu entries for keys, but N is %zu", *out_entries,
                           parameters->n);
  return RS_OK;
}

static rs_status read_entries(struct rs_reader *reader, const rs_seal_parameters *parameters,
                              struct selection selection, rs_seal_galois_keys *keys) {
  size_t entries;
  RS_TRY(read_entry_count(reader, parameters, &entries));
  const size_t most_keys =
      1 + reader->file_bytes * MAX_EXPANSION / (key_words(parameters) * RS_WORD_BYTES);
  keys->format = reader->format;
  keys->keys = rs_new_array(entries < most_keys ? entries : most_keys, sizeof *keys->keys);
  if (!keys->keys)
    return RS_FAIL_HOST_MEMORY();

  for (size_t entry = 0, present = 0; entry < entries; ++entry) {
    size_t digits;
    RS_READ(reader, digits);
    if (digits == 0)
      continue;
    if (digits != digit_count(parameters))
      return RS_FAIL_DAMAGED("a key claims %zu digits where %zu belong", digits,
                             digit_count(parameters));
    if (++present > most_keys)
      return RS_FAIL(RS_INVALID_FILE,
                     "the SEAL file inflates too far: %zu bytes cannot hold %zu real keys",
                     reader->file_bytes, present);
    const uint64_t element = 2 * entry + 1;
    RS_TRY(read_key(reader, parameters, element, is_selected(selection, element), keys));
  }
  return RS_OK;
}

static rs_status check_complete(const rs_seal_galois_keys *keys, struct selection selection,
                                enum rs_kind kind) {
  if (kind == RS_KIND_RELIN_KEY && keys->count == 0)
    return RS_FAIL(RS_INCOMPATIBLE, "the SEAL file's entry for the relinearization key is empty");
  for (size_t i = 0; i < selection.count; ++i) {
    size_t place = 0;
    while (place < keys->count && keys->keys[place].element != selection.elements[i])
      ++place;
    if (place == keys->count)
      return RS_FAIL(RS_INCOMPATIBLE, "the SEAL file has no key for the Galois element %" PRIu64,
                     selection.elements[i]);
  }
  return RS_OK;
}

static rs_status read_keys(const rs_seal_parameters *parameters, const void *data, size_t size,
                           enum rs_kind kind, struct selection selection,
                           rs_seal_galois_keys *out_keys) {
  *out_keys = (rs_seal_galois_keys){0};
  RS_TRY(check_parameters(parameters));
  struct rs_reader reader;
  RS_TRY(rs_reader_open(&reader, data, size, kind));
  rs_seal_galois_keys keys = {0};
  rs_status status = rs_reader_close(&reader, read_entries(&reader, parameters, selection, &keys));
  if (status == RS_OK)
    status = check_complete(&keys, selection, kind);
  if (status == RS_OK) {
    *out_keys = keys;
    return RS_OK;
  }
  for (size_t i = 0; i < keys.count; ++i)
    free(keys.keys[i].residues);
  free(keys.keys);
  return status;
}

rs_status rs_seal_read_relin_key(const rs_seal_parameters *parameters, const void *data,
                                 size_t size, rs_seal_relin_key *out_key) {
  RS_REQUIRE(out_key);
  out_key->residues = NULL;
  rs_seal_galois_keys keys;
  RS_TRY(read_keys(parameters, data, size, RS_KIND_RELIN_KEY, (struct selection){0}, &keys));
  *out_key = (rs_seal_relin_key){keys.format, keys.keys[0].residues};
  free(keys.keys);
  return RS_OK;
}

rs_status rs_seal_read_galois_keys(const rs_seal_parameters *parameters, const void *data,
                                   size_t size, const uint64_t *elements, size_t element_count,
                                   rs_seal_galois_keys *out_keys) {
  RS_REQUIRE(out_keys);
  const struct selection selection = {elements, elements ? element_count : 0};
  return read_keys(parameters, data, size, RS_KIND_GALOIS_KEYS, selection, out_keys);
}

static rs_status check_keys(const rs_seal_parameters *parameters, const rs_seal_galois_keys *keys) {
  if (keys->count != 0)
    RS_REQUIRE(keys->keys);
  const struct rs_shape shape = {2 * digit_count(parameters), parameters->modulus_count,
                                 parameters->n, parameters->moduli};
  for (size_t i = 0; i < keys->count; ++i) {
    const uint64_t element = keys->keys[i].element;
    if (element % 2 == 0 || element >= 2 * parameters->n)
      return RS_FAIL(RS_INVALID_ARGUMENT, "a Galois element is odd and below %zu, unlike %" PRIu64,
                     2 * parameters->n, element);
    if (i != 0 && element <= keys->keys[i - 1].element)
      return RS_FAIL(RS_INVALID_ARGUMENT, "the keys are not in ascending order of element");
    RS_TRY(rs_limbs_check(keys->keys[i].residues, shape));
  }
  return RS_OK;
}

static void put_key(struct rs_writer *writer, const rs_seal_parameters *parameters,
                    const rs_seal_galois_key *key) {
  rs_seal_ciphertext digit = {.parts = 2,
                              .limbs = parameters->modulus_count,
                              .is_ntt = true,
                              .scale = 1,
                              .correction_factor = 1};
  rs_writer_put_word(writer, digit_count(parameters));
  for (size_t i = 0; i < digit_count(parameters); ++i) {
    digit.residues = key->residues + i * digit_words(parameters);
    rs_ciphertext_put(writer, parameters, &digit);
  }
}

static rs_status write_keys(const rs_seal_parameters *parameters, const rs_seal_galois_keys *keys,
                            size_t entries, void **out_data, size_t *out_size) {
  RS_TRY(check_keys(parameters, keys));
  const size_t key_bytes = digit_count(parameters) * rs_ciphertext_bytes(digit_words(parameters));
  const size_t size =
      RS_HEADER_BYTES + RS_PARMS_ID_BYTES + (1 + entries) * RS_WORD_BYTES + keys->count * key_bytes;
  const struct rs_parms_id id = rs_level_id(parameters, parameters->modulus_count);
  struct rs_writer writer;
  RS_TRY(rs_writer_open(&writer, keys->format, size));
  rs_writer_put_header(&writer, size);
  rs_writer_put(&writer, &id, sizeof id);
  rs_writer_put_word(&writer, entries);
  for (size_t entry = 0, next = 0; entry < entries; ++entry) {
    if (next < keys->count && keys->keys[next].element == 2 * entry + 1)
      put_key(&writer, parameters, &keys->keys[next++]);
    else
      rs_writer_put_word(&writer, 0);
  }
  return rs_writer_close(&writer, out_data, out_size);
}

rs_status rs_seal_write_relin_key(const rs_seal_parameters *parameters,
                                  const rs_seal_relin_key *key, void **out_data, size_t *out_size) {
  RS_REQUIRE_OUTPUT(out_data, out_size);
  RS_REQUIRE(key);
  RS_TRY(check_parameters(parameters));
  rs_seal_galois_key first_entry = {1, key->residues};
  const rs_seal_galois_keys keys = {key->format, 1, &first_entry};
  return write_keys(parameters, &keys, 1, out_data, out_size);
}

rs_status rs_seal_write_galois_keys(const rs_seal_parameters *parameters,
                                    const rs_seal_galois_keys *keys, void **out_data,
                                    size_t *out_size) {
  RS_REQUIRE_OUTPUT(out_data, out_size);
  RS_REQUIRE(keys);
  RS_TRY(check_parameters(parameters));
  return write_keys(parameters, keys, parameters->n, out_data, out_size);
}
