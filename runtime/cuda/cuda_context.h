// Enters a CUDA context for the length of a block, and leaves the calling thread as it was found.
#ifndef RINGSMITH_RUNTIME_CUDA_CONTEXT_H
#define RINGSMITH_RUNTIME_CUDA_CONTEXT_H

#include "cuda_driver.h"

#include <stdbool.h>

struct rs_cuda_scope {
  rs_status status;
  bool has_pushed;       // the context was not current before
  unsigned capture_mode; // the thread's own, to be restored
};

// Makes the context current, and relaxes the thread's capture mode. Otherwise an allocation or a
// wait would break any capture of a CUDA graph that the program has under way, even in another
// thread.
struct rs_cuda_scope rs_cuda_enter(rs_cu_context context);
void rs_cuda_leave(const struct rs_cuda_scope *scope);

// Declares `scope`, which is left at the end of the block. Its status says whether it was entered.
#define RS_CUDA_SCOPE(context)                                                                     \
  __attribute__((cleanup(rs_cuda_leave))) const struct rs_cuda_scope scope = rs_cuda_enter(context)

// The same, but returns from the calling function if the context cannot be entered.
#define RS_CUDA_ENTER(context)                                                                     \
  RS_CUDA_SCOPE(context);                                                                          \
  RS_TRY(scope.status)

#endif
