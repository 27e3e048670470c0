// Host kernels for the runtime's tests.
#include "ringsmith_format.h"

#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <threads.h>
#include <time.h>

#ifndef STEP
#define STEP 1
#endif

#define UNUSED __attribute__((unused))
#define KERNEL(name)                                                                               \
  void name(UNUSED const uint64_t *arguments, UNUSED uint32_t x, UNUSED uint32_t y,                \
            UNUSED uint32_t z, UNUSED void *scratch, UNUSED struct rs_kernel_hooks *hooks)

// (table, count): table[i] = STEP * i.
KERNEL(ramp) {
  for (uint64_t i = 0; i < arguments[1]; ++i)
    ((uint64_t *)arguments[0])[i] = STEP * i;
}

// (sum, a, b): a word for each block of a grid of 4 x 3 x 2.
KERNEL(add) {
  const size_t i = (z * 3 + y) * 4 + x;
  ((uint64_t *)arguments[0])[i] = ((uint64_t *)arguments[1])[i] + ((uint64_t *)arguments[2])[i];
}

// (words, bound): fails if the block's word is not below the bound.
KERNEL(bounded) {
  if (((uint64_t *)arguments[0])[x] >= arguments[1])
    hooks->fail(hooks);
}

// (counter, scratches, count): waits until `count` blocks run at once, then tells its scratch.
KERNEL(meet) {
  _Atomic uint64_t *counter = (_Atomic uint64_t *)arguments[0];
  const time_t deadline = time(NULL) + 30;
  for (++*counter; *counter < arguments[2] && time(NULL) < deadline;)
    thrd_yield();
  ((uint64_t *)arguments[1])[x] = (uintptr_t)scratch;
}

// (microseconds): sleeps.
KERNEL(nap) { thrd_sleep(&(struct timespec){.tv_nsec = (long)arguments[0] * 1000}, NULL); }

struct step {
  uint32_t action : 4, buffer : 4, bytes : 8, thread : 13, block : 3;
  int32_t offset;
};

enum { READ, WRITE, WARP_BARRIER, BLOCK_BARRIER, CLUSTER_BARRIER, FAIL, WAIT };
enum { SHARED = 4 };

// (input, output, workspace, tables, count, steps...): makes the steps that belong to this call.
KERNEL(script) {
  for (size_t i = 0; i < arguments[4]; ++i) {
    struct step step;
    memcpy(&step, &arguments[5 + i], sizeof step);
    if (step.block != x)
      continue;
    if (step.action == FAIL) {
      hooks->fail(hooks);
    } else if (step.action == WAIT) {
      hooks->access(hooks, NULL, 0, RS_ACCESS_WAIT, step.thread);
    } else if (step.action >= WARP_BARRIER) {
      hooks->barrier(hooks, RS_BARRIER_WARP + step.action - WARP_BARRIER);
    } else {
      const uintptr_t base = step.buffer == SHARED ? (uintptr_t)scratch : arguments[step.buffer];
      const uint32_t kind = (step.action == WRITE ? RS_ACCESS_WRITE : 0) |
                            (step.buffer == SHARED ? RS_ACCESS_SHARED : 0);
      void *address =
          hooks->access(hooks, (void *)(base + step.offset), step.bytes, kind, step.thread);
      if (step.action == WRITE)
        memset(address, 1, step.bytes);
      else
        (void)*(volatile char *)address;
    }
  }
}
