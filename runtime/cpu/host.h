// What the CPU and the emulator share: code loaded into the process, host memory and the clock.
#ifndef RINGSMITH_RUNTIME_HOST_H
#define RINGSMITH_RUNTIME_HOST_H

#include "backend.h"

struct rs_host_module {
  rs_module base;
  void *library;
  rs_host_kernel *kernels;
};

// In host_code.c.
rs_status rs_host_load(rs_module *module, const rs_module_options *options);
void rs_host_unload(rs_module *module);

// The memory is aligned to 64 bytes.
rs_status rs_host_allocate(const rs_module *module, size_t bytes, void **out_memory);
void rs_host_free(const rs_module *module, void *memory);
rs_status rs_host_copy(const rs_module *module, void *to, const void *from, size_t bytes);

// Allocates scratch memory that is enough for a call of any of the module's kernels.
rs_status rs_host_allocate_scratch(const rs_module *module, void **out_scratch);

// Reads a clock that never goes back.
double rs_host_microseconds(void);
rs_status rs_host_time(rs_execution *execution, size_t calls, double *out_microseconds);

#endif
