#include "key_list.h"

#include <stdlib.h>

uint64_t rs_key_element(const rs_interop_codec *codec, struct rs_cursor *cursor, uint64_t element) {
  rs_cursor_expect(cursor, element % 2 && element < 2 * codec->parameters.n, "a Galois element");
  return element;
}

size_t rs_key_digits(const rs_interop_codec *codec, size_t limbs) {
  return (limbs + codec->parameters.digit_size - 1) / codec->parameters.digit_size;
}

static bool is_wanted(const struct rs_key_list *list, uint64_t element) {
  for (size_t i = 0; i < list->wanted_count; ++i)
    if (list->wanted[i] == element)
      return true;
  return !list->wanted;
}

uint64_t *rs_key_list_add(struct rs_key_list *list, const rs_interop_codec *codec,
                          struct rs_cursor *cursor, uint64_t element, size_t limbs) {
  if (cursor->status != RS_OK)
    return NULL;
  const size_t number = (element + 1) / 2;
  const unsigned bit = 1U << number % 8;
  if (!rs_cursor_require(cursor, !(list->seen[number / 8] & bit), RS_INVALID_FILE,
                         "has two keys for one element"))
    return NULL;
  list->seen[number / 8] |= bit;
  if (list->found.count == list->capacity) {
    list->capacity = 2 * list->capacity + 1;
    rs_interop_key *grown = realloc(list->found.keys, list->capacity * sizeof *grown);
    if (!grown) {
      cursor->status = RS_FAIL_HOST_MEMORY();
      return NULL;
    }
    list->found.keys = grown;
  }
  const size_t rows = rs_key_digits(codec, limbs) * 2 * (limbs + codec->parameters.special_limbs);
  uint64_t *residues =
      is_wanted(list, element) ? rs_cursor_allocate(cursor, rows * codec->parameters.n) : NULL;
  list->found.keys[list->found.count++] = (rs_interop_key){element, limbs, residues};
  return residues;
}
