// Threads that sleep between tasks, and share the work of each. A pool survives `fork`.
#ifndef RINGSMITH_RUNTIME_THREAD_POOL_H
#define RINGSMITH_RUNTIME_THREAD_POOL_H

#include "status.h"

struct rs_thread_pool;

typedef void (*rs_thread_pool_task)(void *context, size_t thread);

// Starts `threads` - 1 workers: the caller of rs_thread_pool_run is thread 0.
rs_status rs_thread_pool_create(size_t threads, struct rs_thread_pool **out_pool);
void rs_thread_pool_destroy(struct rs_thread_pool *pool);

// Runs `task` on this thread and on each worker that arrives in time, and returns when all have
// left it. So the task must hand out its work as threads ask, and return only when none is left.
void rs_thread_pool_run(struct rs_thread_pool *pool, rs_thread_pool_task task, void *context);

// Wakes each worker to enter `task` once more, and returns without waiting for them. A pool that
// has been offered a task must be given no other task. After the first offer, a worker may repeat
// it.
void rs_thread_pool_offer(struct rs_thread_pool *pool, rs_thread_pool_task task, void *context);

#endif
