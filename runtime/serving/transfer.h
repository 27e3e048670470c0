// Copies and checks a part of an operand in host memory.
#ifndef RINGSMITH_RUNTIME_TRANSFER_H
#define RINGSMITH_RUNTIME_TRANSFER_H

#include "bundle.h"

#include <stdbool.h>

// The bytes [start, end) of an operand. `start` is a multiple of its rs_transfer_grain.
struct rs_span {
  size_t operand;
  const char *from; // the whole operand
  size_t start, end;
  char *to;        // where the byte `start` goes; without it, an input is only checked
  bool is_for_bus; // only a GPU reads these bytes next; a copy is aligned to 64 bytes
};

size_t rs_transfer_grain(const rs_operand *operand);
// The last may be short.
size_t rs_transfer_grain_count(const rs_bundle *bundle, const struct rs_span *spans, size_t count);

// Takes the grains [first, end), numbered through the spans. Says whether they are fit for a
// kernel.
bool rs_transfer(const rs_bundle *bundle, const struct rs_span *spans, size_t first, size_t end);
// Says why some were not.
rs_status rs_transfer_refuse(const rs_bundle *bundle, const struct rs_span *spans, size_t count);

#endif
