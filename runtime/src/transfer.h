// Copies operands between host arrays with several threads. One thread is several times slower
// than the bus to a GPU.
#ifndef RINGSMITH_RUNTIME_TRANSFER_H
#define RINGSMITH_RUNTIME_TRANSFER_H

#include "bundle.h"

#include <stdbool.h>

struct rs_pool;

// Operand i goes from `from[i]` to `to[i]`, for each i in [first, end) with a `to[i]`. An input
// that is there already is only checked.
struct rs_transfer {
  const rs_bundle *bundle;
  void *const *to;
  void *const *from;
  size_t first, end;
  bool is_for_bus; // a GPU reads the copies, which are aligned to 64 bytes, and the host does not
};

// Refuses an input with an unreduced residue.
rs_status rs_transfer_run(const struct rs_transfer *transfer, struct rs_pool *pool);

#endif
