// Operands whose last axis is the words of an integer.
#ifndef RINGSMITH_RUNTIME_INTEGERS_H
#define RINGSMITH_RUNTIME_INTEGERS_H

#include "status.h"

#include <stdbool.h>

// Completes an operand from its range, which starts at `words` and may take `count` of them.
// Returns whether the range is well formed.
bool rs_integers_describe(rs_operand *operand, const uint64_t *words, size_t count);

// The number of the first integer out of range among those whose last word is from `first` to
// before `end`, or SIZE_MAX.
size_t rs_integers_find_stray(const rs_operand *operand, const uint64_t *words, size_t first,
                              size_t end);

#endif
