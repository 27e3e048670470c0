// Arrays of residues. They grow as a file's data arrives, whatever size the file claims.
#ifndef RINGSMITH_SEAL_LIMBS_H
#define RINGSMITH_SEAL_LIMBS_H

#include "reader.h"

struct rs_words {
  uint64_t *words; // the owner frees it, also after a failure
  size_t count, capacity;
  size_t limit; // the count in the end
};

// The array [parts][limbs][n], whose limb i is modulo moduli[i].
struct rs_shape {
  size_t parts, limbs, n;
  const uint64_t *moduli;
};

// Appends `count` unset words, within the limit.
rs_status rs_limbs_extend(struct rs_words *words, const struct rs_reader *reader, size_t count);

// Appends an array, a limb at a time, and checks that it is reduced.
rs_status rs_limbs_read(struct rs_words *words, struct rs_reader *reader, struct rs_shape shape);

// Checks that a caller's array is reduced.
rs_status rs_limbs_check(const uint64_t *residues, struct rs_shape shape);

#endif
