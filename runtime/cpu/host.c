#include "host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

// The sizes on x86-64, and on AArch64 with pages of 4 KiB.
enum { CACHE_LINE_BYTES = 64, HUGE_PAGE_BYTES = 2 << 20 };

rs_status rs_host_allocate(const rs_module *module, size_t bytes, void **out_memory) {
  (void)module;
  const bool is_huge = bytes >= HUGE_PAGE_BYTES;
  if (posix_memalign(out_memory, is_huge ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, bytes) != 0)
    return RS_FAIL(RS_OUT_OF_MEMORY, "out of host memory: cannot allocate %zu bytes", bytes);
  if (is_huge) // a hint, which a system may refuse
    madvise(*out_memory, bytes, MADV_HUGEPAGE);
  return RS_OK;
}

void rs_host_free(const rs_module *module, void *memory) {
  (void)module;
  free(memory);
}

rs_status rs_host_copy(const rs_module *module, void *to, const void *from, size_t bytes) {
  (void)module;
  memcpy(to, from, bytes);
  return RS_OK;
}

rs_status rs_host_allocate_scratch(const rs_module *module, void **out_scratch) {
  const rs_bundle *bundle = module->bundle;
  size_t bytes = CACHE_LINE_BYTES;
  for (size_t i = 0; i < bundle->kernel_count; ++i)
    if (bundle->kernels[i].scratch_bytes > bytes)
      bytes = bundle->kernels[i].scratch_bytes;
  return rs_host_allocate(module, bytes, out_scratch);
}

double rs_host_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

rs_status rs_host_time(rs_execution *execution, size_t calls, double *out_microseconds) {
  const double start = rs_host_microseconds();
  for (size_t i = 0; i < calls; ++i)
    RS_TRY(execution->module->backend->launch(execution));
  *out_microseconds = rs_host_microseconds() - start;
  return RS_OK;
}
