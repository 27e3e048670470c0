#include "levels.h"

#include "blake2.h"

#include <string.h>

struct rs_parms_id rs_level_id(const rs_seal_parameters *parameters, size_t limbs) {
  uint64_t words[RS_SEAL_MAX_MODULI + 3] = {parameters->scheme, parameters->n};
  memcpy(words + 2, parameters->moduli, limbs * sizeof *words);
  words[2 + limbs] = parameters->plain_modulus;
  struct rs_parms_id id;
  rs_blake2b_256(words, limbs + 3, id.words);
  return id;
}

size_t rs_level_find(const rs_seal_parameters *parameters, const struct rs_parms_id *id) {
  for (size_t limbs = parameters->modulus_count; limbs > 0; --limbs) {
    const struct rs_parms_id candidate = rs_level_id(parameters, limbs);
    if (memcmp(&candidate, id, sizeof *id) == 0)
      return limbs;
  }
  return 0;
}

// SEAL's chain ends at the last level whose product of moduli exceeds the plain modulus.
static size_t bottom(const rs_seal_parameters *parameters) {
  size_t limbs = 1;
  for (uint64_t quotient = parameters->plain_modulus / parameters->moduli[0];
       quotient != 0 && limbs < parameters->modulus_count && parameters->moduli[limbs] != 0;)
    quotient /= parameters->moduli[limbs++];
  return limbs;
}

size_t rs_level_top(const rs_seal_parameters *parameters) {
  const size_t count = parameters->modulus_count;
  return bottom(parameters) == count ? count : count - 1;
}

rs_status rs_level_check(const rs_seal_parameters *parameters, size_t limbs, rs_status failure) {
  if (limbs < bottom(parameters) || limbs > rs_level_top(parameters))
    return RS_FAIL(failure, "the parameters have no level of %zu limbs, only of %zu to %zu", limbs,
                   bottom(parameters), rs_level_top(parameters));
  return RS_OK;
}

rs_status rs_level_fail_unknown(void) {
  return RS_FAIL_OTHER_PARAMETERS(
      "its parms_id matches no level, so the scheme, a modulus or the plain modulus differs");
}
