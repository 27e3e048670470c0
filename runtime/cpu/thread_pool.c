#include "thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Waking a thread takes longer than a small launch or copy does, so a waiting thread spins before
// it sleeps: SPINS pauses of some 15 ns are about half a millisecond. On a busy machine the awaited
// thread may need the same processor, so the spinning thread yields every 2 microseconds or so.
enum { SPINS = 32768, SPINS_BETWEEN_YIELDS = 128 };

// `inside` counts the workers in the task. This bit of it says that more workers may enter.
#define OPEN (UINT64_C(1) << 63)

struct worker {
  struct rs_thread_pool *pool;
  pthread_t handle;
};

struct rs_thread_pool {
  _Atomic uint64_t round; // counts tasks; idle workers watch it, so it avoids `inside`'s cache line
  pthread_mutex_t mutex;
  pthread_cond_t started;
  pthread_cond_t finished;
  rs_thread_pool_task task; // NULL tells the workers to end
  void *context;
  _Atomic uint64_t inside;
  int spins;
  pid_t process; // the process in which the workers run
  size_t wanted_count, worker_count;
  struct worker workers[];
};

static void relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static bool has_other_round(struct rs_thread_pool *pool, uint64_t round) {
  return atomic_load(&pool->round) != round;
}

static bool has_inside(struct rs_thread_pool *pool, uint64_t count) {
  return atomic_load(&pool->inside) == count;
}

static void await(struct rs_thread_pool *pool, bool (*holds)(struct rs_thread_pool *, uint64_t),
                  uint64_t value, pthread_cond_t *condition) {
  for (int spin = 1; spin <= pool->spins; ++spin, relax()) {
    if (holds(pool, value))
      return;
    if (spin % SPINS_BETWEEN_YIELDS == 0)
      sched_yield();
  }
  pthread_mutex_lock(&pool->mutex);
  while (!holds(pool, value))
    pthread_cond_wait(condition, &pool->mutex);
  pthread_mutex_unlock(&pool->mutex);
}

static void announce(struct rs_thread_pool *pool, pthread_cond_t *condition) {
  pthread_mutex_lock(&pool->mutex);
  pthread_cond_broadcast(condition);
  pthread_mutex_unlock(&pool->mutex);
}

static void *work(void *argument) {
  struct worker *worker = argument;
  struct rs_thread_pool *pool = worker->pool;
  for (uint64_t round = 0;;) {
    await(pool, has_other_round, round, &pool->started);
    round = atomic_load(&pool->round);
    if (atomic_fetch_add(&pool->inside, 1) & OPEN) {
      if (!pool->task)
        return NULL;
      pool->task(pool->context, 1 + (size_t)(worker - pool->workers));
    }
    if (atomic_fetch_sub(&pool->inside, 1) == 1)
      announce(pool, &pool->finished);
  }
}

// Workers inherit the caller's affinity. If that gives fewer processors than threads, no thread
// spins. Returns the error number of the first worker that cannot start, or 0.
static int start_workers(struct rs_thread_pool *pool) {
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->started, NULL);
  pthread_cond_init(&pool->finished, NULL);
  atomic_store(&pool->round, 0);
  atomic_store(&pool->inside, 0);
  pool->task = NULL;
  pool->process = getpid();
  cpu_set_t allowed;
  const bool has_room = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                        pool->wanted_count < (size_t)CPU_COUNT(&allowed);
  pool->spins = has_room ? SPINS : 0;
  for (pool->worker_count = 0; pool->worker_count < pool->wanted_count; ++pool->worker_count) {
    struct worker *worker = &pool->workers[pool->worker_count];
    worker->pool = pool;
    const int error = pthread_create(&worker->handle, NULL, work, worker);
    if (error != 0)
      return error;
  }
  return 0;
}

static void open_task(struct rs_thread_pool *pool, rs_thread_pool_task task, void *context) {
  pool->task = task;
  pool->context = context;
  atomic_fetch_or(&pool->inside, OPEN);
}

static void start_round(struct rs_thread_pool *pool) {
  atomic_fetch_add(&pool->round, 1);
  announce(pool, &pool->started);
}

// A worker that has yet to wake is not waited for.
static void close_task(struct rs_thread_pool *pool) {
  atomic_fetch_and(&pool->inside, ~OPEN);
  await(pool, has_inside, 0, &pool->finished);
}

// A forked process has none of its parent's threads. It starts as many new ones as it can.
static void recover_from_fork(struct rs_thread_pool *pool) {
  if (pool->process != getpid())
    start_workers(pool);
}

rs_status rs_thread_pool_create(size_t threads, struct rs_thread_pool **out_pool) {
  struct rs_thread_pool *pool = calloc(1, sizeof *pool + (threads - 1) * sizeof *pool->workers);
  if (!pool)
    return RS_FAIL_HOST_MEMORY();
  pool->wanted_count = threads - 1;
  const int error = start_workers(pool);
  if (error != 0) {
    rs_thread_pool_destroy(pool);
    return RS_FAIL(RS_OUT_OF_MEMORY, "cannot start %zu threads: %s", threads, strerror(error));
  }
  *out_pool = pool;
  return RS_OK;
}

void rs_thread_pool_destroy(struct rs_thread_pool *pool) {
  if (pool && pool->process == getpid()) {
    close_task(pool);
    open_task(pool, NULL, NULL);
    start_round(pool);
    for (size_t i = 0; i < pool->worker_count; ++i)
      pthread_join(pool->workers[i].handle, NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->started);
    pthread_mutex_destroy(&pool->mutex);
  }
  free(pool);
}

void rs_thread_pool_run(struct rs_thread_pool *pool, rs_thread_pool_task task, void *context) {
  recover_from_fork(pool);
  open_task(pool, task, context);
  start_round(pool);
  task(context, 0);
  close_task(pool);
}

void rs_thread_pool_offer(struct rs_thread_pool *pool, rs_thread_pool_task task, void *context) {
  recover_from_fork(pool);
  if (!pool->task)
    open_task(pool, task, context);
  start_round(pool);
}
