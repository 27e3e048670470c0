// Copies and checks operands in host memory with several threads. One thread is several times
// slower than the bus to a GPU.
#ifndef RINGSMITH_RUNTIME_TRANSFER_H
#define RINGSMITH_RUNTIME_TRANSFER_H

#include "bundle.h"

#include <stdbool.h>

struct rs_pool;

// The bytes [start, end) of an operand. `start` is a multiple of its rs_transfer_grain.
struct rs_span {
  size_t operand;
  const char *from; // the whole operand
  size_t start, end;
  char *to;        // where the byte `start` goes; without it, an input is only checked
  bool is_for_bus; // a GPU reads the copy, which is aligned to 64 bytes, and the host does not
};

// What the calling thread does first, while the others begin.
struct rs_errand {
  void (*run)(void *context);
  void *context;
};

size_t rs_transfer_grain(const rs_operand *operand);

// Refuses an input with an unreduced residue. `errand` may be NULL.
rs_status rs_transfer(const rs_bundle *bundle, const struct rs_span *spans, size_t count,
                      struct rs_pool *pool, const struct rs_errand *errand);

#endif
