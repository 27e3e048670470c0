// Threads that copy and check operands together, since one thread is several times slower than the
// bus to a GPU. Each transfer in progress has one of a few slots. A thread takes a batch of chunks
// at a time from the oldest transfer that has any left, so no thread waits for the slowest.
#ifndef RINGSMITH_RUNTIME_COPY_POOL_H
#define RINGSMITH_RUNTIME_COPY_POOL_H

#include "transfer.h"

struct rs_copy_pool;

// The slots for rs_copy_pool_start: two, so that threads that finish one transfer find the next
// ready. rs_copy_pool_transfer has a further slot of its own.
enum { RS_BACKGROUND_SLOTS = 2 };

// Work that one of the pool's threads does between its batches. `step` returns whether any of that
// work is left.
struct rs_background_task {
  bool (*step)(void *context);
  void *context;
};

// `threads` counts the caller's thread. `task` may be NULL, and runs only if there is a second
// thread.
rs_status rs_copy_pool_create(const rs_bundle *bundle, size_t threads,
                              const struct rs_background_task *task,
                              struct rs_copy_pool **out_pool);
// Waits for the background task, if that is running.
void rs_copy_pool_destroy(struct rs_copy_pool *pool);

// Starts a transfer and takes part in it until it ends. Refuses an input with an unreduced residue.
rs_status rs_copy_pool_transfer(struct rs_copy_pool *pool, const struct rs_span *spans,
                                size_t count);

// The steps of a transfer that the caller does not wait for. The spans must outlive the transfer.
void rs_copy_pool_start(struct rs_copy_pool *pool, size_t slot, const struct rs_span *spans,
                        size_t count);
bool rs_copy_pool_has_finished(const struct rs_copy_pool *pool, size_t slot);
rs_status rs_copy_pool_outcome(const struct rs_copy_pool *pool, size_t slot);

// Wakes the threads, so that the background task runs again.
void rs_copy_pool_wake(struct rs_copy_pool *pool);
// For a thread that is waiting: copies one batch or, if there is none, yields the processor.
void rs_copy_pool_help(struct rs_copy_pool *pool);

#endif
