// Copies operands between host arrays with several threads. One thread is several times slower
// than the bus to a GPU.
#ifndef RINGSMITH_RUNTIME_TRANSFER_H
#define RINGSMITH_RUNTIME_TRANSFER_H

#include "bundle.h"

struct rs_pool;

// Copies operand i from `from[i]` to `to[i]`, for each i in [first, end) with a `to[i]`. The copy
// of an input is checked for unreduced residues while it is still in the cache.
rs_status rs_transfer(struct rs_pool *pool, const rs_bundle *bundle, void *const *to,
                      void *const *from, size_t first, size_t end);

#endif
