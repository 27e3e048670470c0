// Checks residues on their way to a GPU, in one pass that leaves them out of the core's own
// caches. That takes half the time of a separate copy and check, and a GPU is slow to read lines
// that a core's own cache holds.
#ifndef RINGSMITH_RUNTIME_CACHE_BYPASS_H
#define RINGSMITH_RUNTIME_CACHE_BYPASS_H

#include "ringsmith.h"

#include <stdbool.h>

// Whether the processor has AVX2, and the operand's limbs are whole cache lines.
bool rs_can_bypass_cache(const rs_operand *operand);

// Returns whether the bytes [start, end) of `from`, both multiples of 64, hold reduced residues.
// Copies those bytes to `to`, which is aligned to 64 bytes, unless that is NULL.
bool rs_copy_bypassing_cache(const rs_operand *operand, char *to, const char *from, size_t start,
                             size_t end);

#endif
