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

// What a back end needs whose memory is not the host's. The copies go on the execution's stream.
struct rs_bus {
  rs_status (*allocate_pinned)(const rs_module *module, size_t bytes, void **out_memory);
  void (*free_pinned)(const rs_module *module, void *memory);
  bool (*is_pinned)(const rs_module *module, void *host);
  rs_status (*start_upload)(rs_execution *execution, void *memory, const void *host, size_t bytes);
  rs_status (*start_download)(rs_execution *execution, void *host, const void *memory,
                              size_t bytes);
  // A mark is a point in a stream that the host can wait for. A new one has been passed.
  rs_status (*create_mark)(const rs_module *module, void **out_mark);
  void (*destroy_mark)(const rs_module *module, void *mark);
  rs_status (*set_mark)(rs_execution *execution, void *mark);
  rs_status (*await_mark)(const rs_module *module, void *mark);
};

struct rs_backend {
  size_t module_bytes;
  size_t execution_bytes;
  const struct rs_bus *bus; // NULL on the host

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
