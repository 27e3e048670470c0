#include "copy_pool.h"

#include "thread_pool.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
  // 128 KiB for each update of the shared counters, which still splits a staging buffer 32 ways.
  MAX_BATCH_CHUNKS = 8,
  TASK_THREAD = 1, // the first worker; thread 0 is the caller
  // Counters that different threads write lie this far apart, since x86 fetches lines in pairs.
  FALSE_SHARING_BYTES = 128,
};

struct slot {
  // The chunks that no thread has taken. Threads that come too late take this count below 0.
  alignas(FALSE_SHARING_BYTES) _Atomic ptrdiff_t untaken;
  _Atomic size_t sequence; // how many transfers were started before
  alignas(FALSE_SHARING_BYTES) _Atomic size_t unfinished;
  atomic_bool is_unreduced;
  // A thread that holds a chunk may read these fields, since the transfer cannot end meanwhile.
  alignas(FALSE_SHARING_BYTES) const struct rs_span *spans;
  size_t span_count, chunk_count;
};

struct rs_copy_pool {
  const rs_bundle *bundle;
  struct rs_thread_pool *workers;
  struct rs_background_task task;
  ptrdiff_t threads;
  _Atomic size_t started_count;
  struct slot slots[RS_BACKGROUND_SLOTS + 1];
};

static struct slot *oldest_with_work(struct rs_copy_pool *pool) {
  struct slot *oldest = NULL;
  size_t earliest = SIZE_MAX;
  for (size_t i = 0; i <= RS_BACKGROUND_SLOTS; ++i) {
    struct slot *slot = &pool->slots[i];
    const size_t sequence =
        atomic_load(&slot->untaken) > 0 ? atomic_load(&slot->sequence) : SIZE_MAX;
    if (sequence < earliest) {
      earliest = sequence;
      oldest = slot;
    }
  }
  return oldest;
}

// The batches of the latest transfer shrink towards its end, so that the threads finish together
// (guided self-scheduling). A thread takes two thirds of an equal share of the chunks left.
static ptrdiff_t batch_chunks(const struct rs_copy_pool *pool, const struct slot *slot) {
  if (atomic_load(&slot->sequence) + 1 != atomic_load(&pool->started_count))
    return MAX_BATCH_CHUNKS;
  const ptrdiff_t share = atomic_load(&slot->untaken) * 2 / (3 * pool->threads);
  if (share > MAX_BATCH_CHUNKS)
    return MAX_BATCH_CHUNKS;
  return share > 1 ? share : 1;
}

// Returns false if no transfer had a chunk left.
static bool copy_batch(struct rs_copy_pool *pool) {
  struct slot *slot = oldest_with_work(pool);
  if (!slot)
    return false;
  const ptrdiff_t wanted = batch_chunks(pool, slot);
  const ptrdiff_t left = atomic_fetch_sub(&slot->untaken, wanted);
  if (left > 0) {
    const size_t first = slot->chunk_count - (size_t)left;
    const size_t taken = (size_t)(left < wanted ? left : wanted);
    if (!rs_transfer(pool->bundle, slot->spans, first, first + taken))
      atomic_store(&slot->is_unreduced, true);
    atomic_fetch_sub(&slot->unfinished, taken);
  }
  return true;
}

void rs_copy_pool_help(struct rs_copy_pool *pool) {
  if (!copy_batch(pool))
    sched_yield();
}

static void work(void *context, size_t thread) {
  struct rs_copy_pool *pool = context;
  const bool has_task = thread == TASK_THREAD && pool->task.step;
  for (;;)
    if (has_task && pool->task.step(pool->task.context))
      rs_copy_pool_help(pool);
    else if (!copy_batch(pool))
      return;
}

rs_status rs_copy_pool_create(const rs_bundle *bundle, size_t threads,
                              const struct rs_background_task *task,
                              struct rs_copy_pool **out_pool) {
  struct rs_copy_pool *pool = aligned_alloc(alignof(struct rs_copy_pool), sizeof *pool);
  if (!pool)
    return RS_FAIL_HOST_MEMORY();
  *pool = (struct rs_copy_pool){.bundle = bundle, .threads = (ptrdiff_t)threads};
  if (task)
    pool->task = *task;
  const rs_status status = rs_thread_pool_create(threads, &pool->workers);
  if (status != RS_OK) {
    free(pool);
    return status;
  }
  *out_pool = pool;
  return RS_OK;
}

void rs_copy_pool_destroy(struct rs_copy_pool *pool) {
  if (pool)
    rs_thread_pool_destroy(pool->workers);
  free(pool);
}

void rs_copy_pool_wake(struct rs_copy_pool *pool) {
  rs_thread_pool_offer(pool->workers, work, pool);
}

void rs_copy_pool_start(struct rs_copy_pool *pool, size_t index, const struct rs_span *spans,
                        size_t count) {
  struct slot *slot = &pool->slots[index];
  slot->spans = spans;
  slot->span_count = count;
  slot->chunk_count = rs_transfer_chunk_count(pool->bundle, spans, count);
  atomic_store(&slot->is_unreduced, false);
  atomic_store(&slot->unfinished, slot->chunk_count);
  if (count == 0)
    return;
  atomic_store(&slot->sequence, atomic_fetch_add(&pool->started_count, 1));
  atomic_store(&slot->untaken, (ptrdiff_t)slot->chunk_count);
  rs_copy_pool_wake(pool);
}

bool rs_copy_pool_has_finished(const struct rs_copy_pool *pool, size_t slot) {
  return atomic_load(&pool->slots[slot].unfinished) == 0;
}

rs_status rs_copy_pool_outcome(const struct rs_copy_pool *pool, size_t index) {
  const struct slot *slot = &pool->slots[index];
  return atomic_load(&slot->is_unreduced)
             ? rs_transfer_refuse(pool->bundle, slot->spans, slot->span_count)
             : RS_OK;
}

rs_status rs_copy_pool_transfer(struct rs_copy_pool *pool, const struct rs_span *spans,
                                size_t count) {
  rs_copy_pool_start(pool, RS_BACKGROUND_SLOTS, spans, count);
  while (!rs_copy_pool_has_finished(pool, RS_BACKGROUND_SLOTS))
    rs_copy_pool_help(pool);
  return rs_copy_pool_outcome(pool, RS_BACKGROUND_SLOTS);
}
