// Threads that sleep between tasks, and share the work of each. A pool survives `fork`.
#ifndef RINGSMITH_RUNTIME_POOL_H
#define RINGSMITH_RUNTIME_POOL_H

#include "status.h"

struct rs_pool;

typedef void (*rs_pool_task)(void *context, size_t thread);

// Starts `threads` - 1 workers: the caller of rs_pool_run is thread 0.
rs_status rs_pool_create(size_t threads, struct rs_pool **out_pool);
void rs_pool_destroy(struct rs_pool *pool);

// Runs `task` on this thread and on each worker that arrives in time, and returns when all have
// left it. So the task must hand out its work as threads ask, and return only when none is left.
void rs_pool_run(struct rs_pool *pool, rs_pool_task task, void *context);

// Has each worker enter `task` once more, and waits for none. A pool that is offered a task runs no
// other. After the first offer, the workers may make one too.
void rs_pool_offer(struct rs_pool *pool, rs_pool_task task, void *context);

#endif
