#ifndef RINGSMITH_RUNTIME_RESIDUES_H
#define RINGSMITH_RUNTIME_RESIDUES_H

#include "status.h"

// Checks that each word of the host array for input `input` is below its limb's modulus. Among
// arrays that pass, no branch depends on the values.
rs_status rs_residues_check(const rs_operand *operand, size_t input, const void *words);

#endif
