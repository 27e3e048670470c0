#ifndef RINGSMITH_RUNTIME_ARRAY_H
#define RINGSMITH_RUNTIME_ARRAY_H

#include <stdlib.h>

// A zeroed array. Unlike calloc, it returns NULL only on failure, even when `count` is 0.
static inline void *rs_new_array(size_t count, size_t element_bytes) {
  return calloc(count ? count : 1, element_bytes);
}

#endif
