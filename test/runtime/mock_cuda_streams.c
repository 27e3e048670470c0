// The stand-in's memory, streams and events. Work is done as late as the real driver may do it:
// only when something waits for it. So a missing wait gives wrong words.
#include "mock_cuda.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#if MOCK_VERSION < 12000
#undef cuEventElapsedTime
#endif

// The tests set this, for the GPUs and pinned memory together.
int mock_memory_left = INT32_MAX;
// And read these.
int mock_allocations, mock_pageable_copies;

unsigned mock_milliseconds_run;

enum { ALIGNMENT = 256 };

struct task {
  struct task *next;
  size_t number;
  CUstream awaited; // if not NULL, up to its task `count`
  void *to;
  const void *from;
  size_t count;
  bool increments;
};

struct CUstream_st {
  struct task *first, *last;
  size_t finished; // the number of its last task that is done
};

struct CUevent_st {
  unsigned time;
  CUstream stream;
  size_t number;
};

struct allocation {
  struct allocation *next;
  size_t bytes;
  bool is_pinned;
  char *memory; // aligned as the driver's is
};

static struct allocation *allocations;
static struct CUstream_st default_stream;
static size_t task_count;

static CUstream resolve(CUstream stream) {
  return (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD ? &default_stream : stream;
}

static CUresult start(CUstream stream, struct task task) {
  LOCK();
  NEED_CONTEXT();
  stream = resolve(stream);
  struct task *added = malloc(sizeof *added);
  if (!added)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *added = task;
  added->number = ++task_count;
  *(stream->first ? &stream->last->next : &stream->first) = added;
  stream->last = added;
  return CUDA_SUCCESS;
}

static void finish(CUstream stream, size_t number) {
  LOCK();
  while (stream->first && stream->first->number <= number) {
    struct task *task = stream->first;
    stream->first = task->next;
    if (task->awaited)
      finish(task->awaited, task->count);
    else if (task->increments)
      for (size_t i = 0; i < task->count; ++i)
        ((uint64_t *)task->to)[i] = ((const uint64_t *)task->from)[i] + 1;
    else if (task->count != 0)
      memcpy(task->to, task->from, task->count);
    stream->finished = task->number;
    free(task);
  }
}

void mock_start_increment(CUstream stream, uint64_t *to, const uint64_t *from, size_t count) {
  start(stream, (struct task){.to = to, .from = from, .count = count, .increments = true});
}

static CUresult allocate(void *out_address, size_t bytes, bool is_pinned) {
  LOCK();
  if (bytes == 0)
    return CUDA_ERROR_INVALID_VALUE;
  if (bytes > (size_t)mock_memory_left)
    return CUDA_ERROR_OUT_OF_MEMORY;
  struct allocation *made;
  const CUresult result = mock_make((void *)&made, sizeof *made + bytes + ALIGNMENT);
  if (result != CUDA_SUCCESS)
    return result;
  char *room = (char *)(made + 1);
  *made = (struct allocation){allocations, bytes, is_pinned, room + -(uintptr_t)room % ALIGNMENT};
  allocations = made;
  mock_memory_left -= (int)bytes;
  ++mock_allocations;
  const void *address = made->memory;
  memcpy(out_address, (const void *)&address, sizeof address);
  return CUDA_SUCCESS;
}

// The link to the allocation that holds `address`, or the list's last link, which is NULL.
static struct allocation **find(const void *address) {
  struct allocation **link = &allocations;
  while (*link && (uintptr_t)address - (uintptr_t)(*link)->memory >= (*link)->bytes)
    link = &(*link)->next;
  return link;
}

static CUresult release(const void *address) {
  LOCK();
  NEED_CONTEXT();
  struct allocation **link = find(address), *found = *link;
  if (!found)
    return CUDA_ERROR_INVALID_VALUE;
  finish(&default_stream, SIZE_MAX); // the real one waits for all streams
  *link = found->next;
  mock_memory_left += (int)found->bytes;
  return mock_destroy(found);
}

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes) { return allocate(memory, bytes, false); }

CUresult cuMemFree(CUdeviceptr memory) { return release((void *)memory); }

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  return allocate((void *)memory, bytes, true);
}

CUresult cuMemFreeHost(void *memory) { return release(memory); }

CUresult cuMemHostGetFlags(unsigned *flags, void *memory) {
  LOCK();
  const struct allocation *found = *find(memory);
  return found && found->is_pinned ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  LOCK();
  mock_pageable_copies += !*find((void *)to) || !*find((void *)from);
  return start(stream, (struct task){.to = (void *)to, .from = (void *)from, .count = bytes});
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return cuMemcpyAsync(to, (uintptr_t)from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return cuMemcpyAsync((uintptr_t)to, from, bytes, stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return mock_make((void *)stream, sizeof **stream);
}

CUresult cuStreamDestroy(CUstream stream) {
  finish(stream, SIZE_MAX);
  return mock_destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
  NEED_CONTEXT();
  finish(resolve(stream), SIZE_MAX);
  return mock_note("wait %ju\n", (uintmax_t)(uintptr_t)stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return start(stream, (struct task){.awaited = event->stream, .count = event->number});
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return mock_make((void *)event, sizeof **event);
}

CUresult cuEventDestroy(CUevent event) { return mock_destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  LOCK();
  const CUresult result = start(stream, (struct task){0});
  *event = (struct CUevent_st){mock_milliseconds_run, resolve(stream), task_count};
  return result == CUDA_SUCCESS ? mock_note("record\n") : result;
}

CUresult cuEventQuery(CUevent event) {
  LOCK();
  return event->stream->finished >= event->number ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  LOCK();
  finish(resolve(event->stream), event->number);
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  *milliseconds = (float)(end->time - start->time);
  return CUDA_SUCCESS;
}
