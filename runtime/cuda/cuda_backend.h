// What the parts of the CUDA back end share: cuda_module.c loads code and moves data,
// cuda_occupancy.c spreads blocks over the GPU, cuda_execution.c replays the plan, and
// cuda_async_copies.c copies without waiting.
#ifndef RINGSMITH_RUNTIME_CUDA_BACKEND_H
#define RINGSMITH_RUNTIME_CUDA_BACKEND_H

#include "backend.h"
#include "cuda_context.h"
#include "cuda_resources.h"

struct rs_cuda_module {
  rs_module base;
  rs_cu_context context;
  rs_cu_stream stream; // for the set-up launches and for copies
  rs_cu_module code;
  rs_cu_function *functions;
  unsigned *early_shared_bytes; // by launch: what a block asks for when the launch starts early
};

struct rs_cuda_execution {
  rs_execution base;
  rs_cu_stream stream;
  bool owns_stream;
  bool has_used_stream; // other than by being captured into the caller's graph
  // The end of the latest call, if `stream` is the per-thread default stream, and otherwise NULL.
  // That handle names another stream in the next thread, which only this event can order.
  rs_cu_event latest_call;
  rs_cu_event start, end; // for timing
  // These are NULL when launches go directly to the stream.
  rs_cu_graph graph;
  rs_cu_graph_instance instance;
  rs_cu_node *nodes;     // by launch
  uint64_t *bound_words; // as of the last update of the nodes
  bool is_current;       // that update was completed
};

static inline rs_cu_context rs_cuda_context_of(const rs_module *module) {
  return ((const struct rs_cuda_module *)module)->context;
}

// Fills `early_shared_bytes`, once the kernels are loaded.
rs_status rs_cuda_spread_blocks(struct rs_cuda_module *module, int device);

// Puts one launch on a stream. With `may_overlap`, a kernel that waits by itself may start early.
rs_status rs_cuda_start_kernel(const rs_module *module, size_t index, const uint64_t *words,
                               rs_cu_stream stream, bool may_overlap);

rs_status rs_cuda_prepare(rs_execution *execution, const rs_execution_options *options);
void rs_cuda_release(rs_execution *execution);
rs_status rs_cuda_rebind(rs_execution *execution);
rs_status rs_cuda_launch(rs_execution *execution);
rs_status rs_cuda_wait(rs_execution *execution);
rs_status rs_cuda_time(rs_execution *execution, size_t calls, double *out_microseconds);
rs_status rs_cuda_time_launches(rs_execution *execution, size_t calls, double *microseconds);

extern const struct rs_async_copies rs_cuda_async_copies;

#endif
