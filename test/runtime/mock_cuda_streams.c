// The stand-in's memory, streams and events. Work is done as late as the real driver may do it:
// only when something waits for it. So a missing wait gives wrong words. Each GPU has a legacy
// default stream and one for each thread, and no two streams have an implicit order.
//
// One capture of a graph may be under way. It follows the driver's rules for the global mode.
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
  bool is_captured;
  CUstream next;
};

struct CUuserObject_st {
  void *pointer;
  CUhostFn destroy;
  unsigned references;
};

// Stands for the captured graph and its instance.
struct capture {
  cuuint64_t id;
  bool is_broken;
  struct task tasks[256];
  size_t task_count;
  CUuserObject objects[4];
  size_t object_count;
};

struct CUevent_st {
  unsigned time;
  CUstream stream;
  size_t number;
  cuuint64_t capture; // the id of the capture in which it was last recorded, or 0
};

struct allocation {
  struct allocation *next;
  size_t bytes;
  bool is_pinned;
  char *memory; // aligned as the driver's is
};

static struct allocation *allocations;
static CUstream streams, legacy_streams[MOCK_MOST_DEVICES];
static _Thread_local CUstream thread_streams[MOCK_MOST_DEVICES];
static size_t task_count;
static struct capture *capture;
static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static void enlist(CUstream stream) {
  LOCK();
  stream->next = streams;
  streams = stream;
}

static CUstream resolve(CUstream stream) {
  if ((uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD)
    return stream;
  LOCK();
  CUdevice device = 0;
  cuCtxGetDevice(&device);
  CUstream *own = &(stream == CU_STREAM_PER_THREAD ? thread_streams : legacy_streams)[device];
  if (!*own)
    enlist(*own = calloc(1, sizeof **own));
  return *own;
}

bool mock_is_captured(CUstream stream) {
  LOCK();
  return resolve(stream)->is_captured;
}

// Whether the calling thread may not make what the driver calls a potentially unsafe call.
static bool is_unsafe(void) { return capture && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED; }

CUresult mock_break_capture(void) {
  LOCK();
  if (capture)
    capture->is_broken = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

static CUresult start(CUstream stream, struct task task) {
  LOCK();
  NEED_CONTEXT();
  stream = resolve(stream);
  if (capture && stream->is_captured) {
    capture->tasks[capture->task_count++] = task;
    return CUDA_SUCCESS;
  }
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
  REFUSE_IN_CAPTURE(is_unsafe());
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
  REFUSE_IN_CAPTURE(is_unsafe());
  struct allocation **link = find(address), *found = *link;
  if (!found)
    return CUDA_ERROR_INVALID_VALUE;
  finish(resolve(CU_STREAM_LEGACY), SIZE_MAX); // the real one waits for all streams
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
  const CUresult result = mock_make((void *)stream, sizeof **stream);
  if (result == CUDA_SUCCESS)
    enlist(*stream);
  return result;
}

CUresult cuStreamDestroy(CUstream stream) {
  LOCK();
  finish(stream, SIZE_MAX);
  CUstream *link = &streams;
  while (*link != stream)
    link = &(*link)->next;
  *link = stream->next;
  return mock_destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
  LOCK();
  NEED_CONTEXT();
  REFUSE_IN_CAPTURE(is_unsafe() || mock_is_captured(stream));
  finish(resolve(stream), SIZE_MAX);
  return mock_note("wait %ju\n", (uintmax_t)(uintptr_t)stream);
}

CUresult cuCtxSynchronize(void) {
  LOCK();
  NEED_CONTEXT();
  REFUSE_IN_CAPTURE(capture);
  for (CUstream stream = streams; stream; stream = stream->next)
    finish(stream, SIZE_MAX);
  return mock_note("wait all\n");
}

// The real driver would draw an uncaptured stream into the event's capture, which then cannot end.
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  LOCK();
  REFUSE_IN_CAPTURE(event->capture != (capture && mock_is_captured(stream) ? capture->id : 0));
  if (event->capture)
    return CUDA_SUCCESS; // a replay runs the tasks in the order of their capture
  return start(stream, (struct task){.awaited = event->stream, .count = event->number});
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return mock_make((void *)event, sizeof **event);
}

CUresult cuEventDestroy(CUevent event) { return mock_destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  LOCK();
  const CUresult result = start(stream, (struct task){0});
  *event = (struct CUevent_st){mock_milliseconds_run, resolve(stream), task_count,
                               capture && mock_is_captured(stream) ? capture->id : 0};
  return result == CUDA_SUCCESS ? mock_note("record\n") : result;
}

CUresult cuEventQuery(CUevent event) {
  LOCK();
  REFUSE_IN_CAPTURE(is_unsafe() || event->capture);
  return event->stream->finished >= event->number ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  LOCK();
  REFUSE_IN_CAPTURE(is_unsafe() || event->capture);
  if (event->stream)
    finish(event->stream, event->number);
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  *milliseconds = (float)(end->time - start->time);
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  const CUstreamCaptureMode former = capture_mode;
  capture_mode = *mode;
  *mode = former;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *count) {
  LOCK();
  NEED_CONTEXT();
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!capture || !mock_is_captured(stream))
    return CUDA_SUCCESS;
  *status =
      capture->is_broken ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (id)
    *id = capture->id;
  if (graph)
    *graph = (CUgraph)capture;
  return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject *object, void *pointer, CUhostFn destroy,
                            unsigned references, unsigned flags) {
  const CUresult result = mock_make((void *)object, sizeof **object);
  if (result == CUDA_SUCCESS)
    **object = (struct CUuserObject_st){pointer, destroy, references};
  return result;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  object->references -= count;
  if (object->references != 0)
    return CUDA_SUCCESS;
  object->destroy(object->pointer);
  return mock_destroy(object);
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count,
                                 unsigned flags) {
  struct capture *owner = (struct capture *)graph;
  owner->objects[owner->object_count++] = object;
  object->references += count;
  return CUDA_SUCCESS;
}

// The tests call the rest, in a context. A second stream joins the capture that is under way.
void mock_begin_capture(CUstream stream) {
  static cuuint64_t count;
  LOCK();
  if (!capture) {
    capture = calloc(1, sizeof *capture);
    capture->id = ++count;
  }
  resolve(stream)->is_captured = true;
}

// Gives NULL if the capture was broken, or the thread's capture mode was left changed.
struct capture *mock_end_capture(void) {
  LOCK();
  for (CUstream stream = streams; stream; stream = stream->next)
    stream->is_captured = false;
  struct capture *ended = capture;
  capture = NULL;
  return ended->is_broken || capture_mode != CU_STREAM_CAPTURE_MODE_GLOBAL ? NULL : ended;
}

void mock_replay(const struct capture *graph, CUstream stream) {
  for (size_t i = 0; i < graph->task_count; ++i)
    start(stream, graph->tasks[i]);
}

void mock_destroy_graph(struct capture *graph) {
  cuCtxSynchronize();
  for (size_t i = 0; i < graph->object_count; ++i)
    cuUserObjectRelease(graph->objects[i], 1);
  free(graph);
}
