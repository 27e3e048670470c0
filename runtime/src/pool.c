#include "pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct worker {
  struct rs_pool *pool;
  pthread_t handle;
};

struct rs_pool {
  pthread_mutex_t mutex;
  pthread_cond_t started;
  pthread_cond_t finished;
  rs_pool_task task;
  void *context;
  uint64_t round; // counts tasks, so that a worker runs each one once
  size_t busy_count;
  bool is_closing;
  size_t worker_count;
  struct worker workers[];
};

static void *work(void *argument) {
  struct worker *worker = argument;
  struct rs_pool *pool = worker->pool;
  pthread_mutex_lock(&pool->mutex);
  for (uint64_t round = 0;; ++round) {
    while (pool->round == round && !pool->is_closing)
      pthread_cond_wait(&pool->started, &pool->mutex);
    if (pool->is_closing)
      break;
    pthread_mutex_unlock(&pool->mutex);
    pool->task(pool->context, 1 + (size_t)(worker - pool->workers));
    pthread_mutex_lock(&pool->mutex);
    if (--pool->busy_count == 0)
      pthread_cond_signal(&pool->finished);
  }
  pthread_mutex_unlock(&pool->mutex);
  return NULL;
}

rs_status rs_pool_create(size_t threads, struct rs_pool **out_pool) {
  struct rs_pool *pool = calloc(1, sizeof *pool + (threads - 1) * sizeof *pool->workers);
  if (!pool)
    return RS_FAIL_HOST_MEMORY();
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->started, NULL);
  pthread_cond_init(&pool->finished, NULL);
  for (; pool->worker_count < threads - 1; ++pool->worker_count) {
    struct worker *worker = &pool->workers[pool->worker_count];
    worker->pool = pool;
    const int error = pthread_create(&worker->handle, NULL, work, worker);
    if (error != 0) {
      rs_pool_destroy(pool);
      return RS_FAIL(RS_OUT_OF_MEMORY, "cannot start %zu threads: %s", threads, strerror(error));
    }
  }
  *out_pool = pool;
  return RS_OK;
}

void rs_pool_destroy(struct rs_pool *pool) {
  if (!pool)
    return;
  pthread_mutex_lock(&pool->mutex);
  pool->is_closing = true;
  pthread_cond_broadcast(&pool->started);
  pthread_mutex_unlock(&pool->mutex);
  for (size_t i = 0; i < pool->worker_count; ++i)
    pthread_join(pool->workers[i].handle, NULL);
  pthread_cond_destroy(&pool->finished);
  pthread_cond_destroy(&pool->started);
  pthread_mutex_destroy(&pool->mutex);
  free(pool);
}

void rs_pool_run(struct rs_pool *pool, rs_pool_task task, void *context) {
  pthread_mutex_lock(&pool->mutex);
  pool->task = task;
  pool->context = context;
  pool->busy_count = pool->worker_count;
  ++pool->round;
  pthread_cond_broadcast(&pool->started);
  pthread_mutex_unlock(&pool->mutex);

  task(context, 0);

  pthread_mutex_lock(&pool->mutex);
  while (pool->busy_count != 0)
    pthread_cond_wait(&pool->finished, &pool->mutex);
  pthread_mutex_unlock(&pool->mutex);
}
