// Checks residues on their way to a GPU, in one pass that leaves them out of the core's own
// caches. That takes half the time of a copy and a check, and a GPU reads from such a cache slowly.
#ifndef RINGSMITH_RUNTIME_STREAMING_H
#define RINGSMITH_RUNTIME_STREAMING_H

#include "ringsmith.h"

#include <stdbool.h>

// Whether the processor and the operand's shape allow it.
bool rs_can_stream(const rs_operand *operand);

// Says whether the bytes of `from` between two multiples of 64 hold reduced residues. It copies
// them to `to`, which is aligned to 64 bytes, unless that is NULL.
bool rs_stream(const rs_operand *operand, char *to, const char *from, size_t start, size_t end);

#endif
