#include "cuda_resources.h"

#include "cuda_context.h"

#include <stdatomic.h>
#include <stdlib.h>

struct rs_graph_watch {
  atomic_bool has_ended;
};

// The context is never released: the driver would destroy it with the last module, and take far
// longer to make it again than to load the next module.
rs_status rs_private_context(int ordinal, rs_cu_context *out_context) {
  RS_TRY(rs_cuda_open());
  int device;
  RS_TRY(rs_cuda_find_device(ordinal, &device));
  return rs_cuda_check(rs_cuda.context_retain_primary(out_context, device), "make a context");
}

rs_status rs_private_context_wait(rs_cu_context context) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.context_wait(), "finish the work on the GPU");
}

rs_status rs_private_allocate(rs_cu_context context, size_t bytes, void **out_memory) {
  RS_CUDA_ENTER(context);
  rs_cu_address address;
  const rs_cu_result result = rs_cuda.memory_allocate(&address, bytes);
  if (result == RS_CUDA_ERROR_OUT_OF_MEMORY)
    return RS_FAIL(RS_OUT_OF_MEMORY, "out of GPU memory: cannot allocate %zu bytes", bytes);
  RS_CUDA_TRY(result, "allocate GPU memory");
  *out_memory = (void *)(uintptr_t)address;
  return RS_OK;
}

void rs_private_free(rs_cu_context context, void *memory) {
  RS_CUDA_SCOPE(context);
  if (scope.status == RS_OK)
    rs_cuda.memory_free((uintptr_t)memory);
}

rs_status rs_private_copy(rs_cu_context context, void *to, const void *from, size_t bytes,
                          rs_cu_stream stream) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.memory_copy((uintptr_t)to, (uintptr_t)from, bytes, stream),
                       "copy an array");
}

rs_status rs_private_stream_create(rs_cu_context context, rs_cu_stream *out_stream) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.stream_create(out_stream, RS_CU_STREAM_NON_BLOCKING),
                       "make a stream");
}

rs_status rs_private_stream_wait(rs_cu_context context, rs_cu_stream stream) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.stream_wait(stream), "finish the work on the GPU");
}

rs_status rs_private_stream_follow(rs_cu_context context, rs_cu_stream stream, rs_cu_event event) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.stream_wait_for_event(stream, event, 0), "order two streams");
}

rs_status rs_private_event_create(rs_cu_context context, rs_cu_event *out_event) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.event_create(out_event, RS_CU_EVENT_DISABLE_TIMING),
                       "make an event");
}

rs_status rs_private_event_record(rs_cu_context context, rs_cu_event event, rs_cu_stream stream) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.event_record(event, stream), "record an event");
}

rs_status rs_private_event_wait(rs_cu_context context, rs_cu_event event) {
  RS_CUDA_ENTER(context);
  return rs_cuda_check(rs_cuda.event_wait(event), "finish the work on the GPU");
}

bool rs_private_event_is_pending(rs_cu_context context, rs_cu_event event) {
  RS_CUDA_SCOPE(context);
  return scope.status == RS_OK && rs_cuda.event_query(event) == RS_CUDA_ERROR_NOT_READY;
}

rs_status rs_private_capture_id(rs_cu_context context, rs_cu_stream stream, uint64_t *out_id) {
  RS_CUDA_ENTER(context);
  *out_id = 0;
  unsigned state;
  uint64_t id;
  const rs_cu_result result = rs_cuda.capture_info(stream, &state, &id, NULL, NULL, NULL);
  // The legacy default stream is never captured, but gives this error while a blocking stream is.
  if (result == RS_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
    return RS_OK;
  RS_CUDA_TRY(result, "query a stream");
  if (state == RS_CU_STREAM_CAPTURE_STATUS_ACTIVE)
    *out_id = id + 1; // the driver does not promise that its ids avoid 0
  else if (state != RS_CU_STREAM_CAPTURE_STATUS_NONE)
    return RS_FAIL(RS_DEVICE_ERROR, "the stream is in the capture of a CUDA graph that has failed");
  return RS_OK;
}

// The driver calls this on a thread of its own, which may not call the driver to free anything.
static void note_end(void *watch) {
  atomic_store(&((struct rs_graph_watch *)watch)->has_ended, true);
}

rs_status rs_private_graph_watch(rs_cu_context context, rs_cu_stream stream,
                                 struct rs_graph_watch **out_watch) {
  RS_CUDA_ENTER(context);
  unsigned state;
  rs_cu_graph graph;
  RS_CUDA_TRY(rs_cuda.capture_info(stream, &state, NULL, &graph, NULL, NULL), "query a stream");
  if (state != RS_CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return RS_FAIL(RS_DEVICE_ERROR, "the capture of a CUDA graph ended during a call");
  struct rs_graph_watch *watch = calloc(1, sizeof *watch);
  if (!watch)
    return RS_FAIL_HOST_MEMORY();
  rs_cu_user_object object;
  rs_cu_result result =
      rs_cuda.user_object_create(&object, watch, note_end, 1, RS_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (result != RS_CUDA_SUCCESS) {
    free(watch);
    return rs_cuda_fail(result, "tie memory to a CUDA graph");
  }
  // If this fails the watch is leaked, since the driver may write to it at any later time.
  result = rs_cuda.graph_retain_user_object(graph, object, 1, 0);
  rs_cuda.user_object_release(object, 1);
  *out_watch = watch;
  return rs_cuda_check(result, "tie memory to a CUDA graph");
}

bool rs_private_graph_has_ended(struct rs_graph_watch *watch) {
  if (!atomic_load(&watch->has_ended))
    return false;
  free(watch);
  return true;
}
