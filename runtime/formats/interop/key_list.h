// Gathers the keys of a file.
#ifndef RINGSMITH_INTEROP_KEY_LIST_H
#define RINGSMITH_INTEROP_KEY_LIST_H

#include "codec.h"

struct rs_key_list {
  const uint64_t *wanted; // elements, or NULL for all
  size_t wanted_count;
  rs_interop_keys found;
  size_t capacity;
  uint8_t seen[RS_MAX_DEGREE / 8 + 1]; // a bit for each element
};

// Checks the element of a Galois key, and gives it.
uint64_t rs_key_element(const rs_interop_codec *codec, struct rs_cursor *cursor, uint64_t element);

size_t rs_key_digits(const rs_interop_codec *codec, size_t limbs);

// Records the key that comes next in the file. Gives room for its residues, or NULL if they are not
// wanted or the cursor has failed.
uint64_t *rs_key_list_add(struct rs_key_list *list, const rs_interop_codec *codec,
                          struct rs_cursor *cursor, uint64_t element, size_t limbs);

#endif
