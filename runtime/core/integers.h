// Operands whose last axis is the words of an integer.
#ifndef RINGSMITH_RUNTIME_INTEGERS_H
#define RINGSMITH_RUNTIME_INTEGERS_H

#include "status.h"

#include <stdbool.h>

// Completes an operand from its range, which starts at `words` and may take `count` of them.
// Returns whether the range is well formed.
bool rs_integers_describe(rs_operand *operand, const uint64_t *words, size_t count);

// Checks the integers whose last word has an index in [first, end). Returns the index of the first
// integer that is out of range, or SIZE_MAX if there is none.
size_t rs_integers_find_out_of_range(const rs_operand *operand, const uint64_t *words, size_t first,
                                     size_t end);

#endif
