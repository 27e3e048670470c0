// The chain of levels that parameters define. A level is known by its number of limbs.
#ifndef RINGSMITH_SEAL_LEVELS_H
#define RINGSMITH_SEAL_LEVELS_H

#include "record.h"

struct rs_parms_id {
  uint64_t words[4];
};

// The parameters of these functions have been checked.
struct rs_parms_id rs_level_id(const rs_seal_parameters *parameters, size_t limbs);
// Searches all prefixes of the moduli. Returns 0 if none has this name.
size_t rs_level_find(const rs_seal_parameters *parameters, const struct rs_parms_id *id);

// The limbs of a fresh ciphertext. If that is all of them, there is no key switching.
size_t rs_level_top(const rs_seal_parameters *parameters);
// Fails with `failure` unless a ciphertext or plaintext can have this many limbs.
rs_status rs_level_check(const rs_seal_parameters *parameters, size_t limbs, rs_status failure);

// Fails for a parms_id that rs_level_find does not know.
rs_status rs_level_fail_unknown(void);

#endif
