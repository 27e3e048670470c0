// What the CPU, the emulator and CUDA each provide. module.c and execution.c check the caller's
// arguments and own the buffers, so a back end only loads code and starts kernels.
#ifndef RINGSMITH_RUNTIME_BACKEND_H
#define RINGSMITH_RUNTIME_BACKEND_H

#include "bundle.h"

#include <stdbool.h>

// A back end's own module and execution begin with these two structures.
struct rs_module {
  const rs_bundle *bundle;
  const struct rs_backend *backend;
  void *tables;
};

struct rs_execution {
  const rs_module *module;
  void *workspace;
  bool owns_workspace;
  bool is_bound;   // `operands` have been checked, and the back end has seen `words`
  void **operands; // of the latest call
  uint64_t *words; // one for each of the bundle's arguments
  void **staging;  // for rs_execution_run: a copy of each operand in the module's memory
};

// Copies that do not make the host wait, for a back end whose memory is not the host's. They go on
// the execution's stream.
struct rs_async_copies {
  rs_status (*allocate_pinned)(const rs_module *module, size_t bytes, void **out_memory);
  void (*free_pinned)(const rs_module *module, void *memory);
  bool (*is_pinned)(const rs_module *module, void *host);
  rs_status (*start_upload)(rs_execution *execution, void *memory, const void *host, size_t bytes);
  rs_status (*start_download)(rs_execution *execution, void *host, const void *memory,
                              size_t bytes);
  // An event is a point in a stream that the host can wait for. A new event counts as complete.
  rs_status (*create_event)(const rs_module *module, void **out_event);
  void (*destroy_event)(const rs_module *module, void *event);
  rs_status (*record_event)(rs_execution *execution, void *event);
  rs_status (*wait_for_event)(const rs_module *module, void *event);
};

struct rs_backend {
  size_t module_bytes;
  size_t execution_bytes;
  const struct rs_async_copies *copies; // NULL for the CPU and the emulator

  // `load` and `prepare` start from zeroed memory. `unload` and `release` follow even if they fail.
  rs_status (*load)(rs_module *module, const rs_module_options *options);
  // Runs the set-up launches in order, to completion.
  rs_status (*fill_tables)(rs_module *module, const uint64_t *words);
  void (*unload)(rs_module *module);

  rs_status (*allocate)(const rs_module *module, size_t bytes, void **out_memory);
  void (*free)(const rs_module *module, void *memory);
  rs_status (*upload)(const rs_module *module, void *memory, const void *host, size_t bytes);
  rs_status (*download)(const rs_module *module, void *host, const void *memory, size_t bytes);

  rs_status (*prepare)(rs_execution *execution, const rs_execution_options *options);
  void (*release)(rs_execution *execution);
  // Optional. Called when the execution's words have changed.
  rs_status (*rebind)(rs_execution *execution);
  rs_status (*launch)(rs_execution *execution);
  // Optional: without it, a call is complete when `launch` returns.
  rs_status (*wait)(rs_execution *execution);
  // Gives the time of all the calls together.
  rs_status (*time)(rs_execution *execution, size_t calls, double *out_microseconds);
  // Adds the time of each launch, in all the calls, to its entry.
  rs_status (*time_launches)(rs_execution *execution, size_t calls, double *microseconds);
};

// Refuses NULL and a misaligned address for operand `index`.
rs_status rs_operand_check_address(const rs_bundle *bundle, size_t index, const void *address,
                                   size_t alignment);

// rs_module_create, once the bundle's back end has been looked up.
rs_status rs_module_create_on(const struct rs_backend *backend, const rs_bundle *bundle,
                              const rs_module_options *options, rs_module **out_module);

#endif
