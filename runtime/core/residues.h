#ifndef RINGSMITH_RUNTIME_RESIDUES_H
#define RINGSMITH_RUNTIME_RESIDUES_H

#include "status.h"

#include <stdbool.h>

// Checks that each word of the host array for input `input` is below its limb's modulus. For an
// array that passes, no branch depends on the values.
rs_status rs_residues_check(const rs_operand *operand, size_t input, const void *words);
// Makes the same check on the words [first, end), and sets no message.
bool rs_residues_are_reduced(const rs_operand *operand, const void *words, size_t first,
                             size_t end);

#endif
