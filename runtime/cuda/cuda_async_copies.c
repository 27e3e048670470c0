// Pinned host memory, and copies that overlap other streams' work.
#include "cuda_backend.h"

static rs_status allocate_pinned(const rs_module *module, size_t bytes, void **out_memory) {
  bool pushed;
  RS_TRY(rs_cuda_enter(module, &pushed));
  void *memory;
  const rs_cu_result result = rs_cuda.pinned_allocate(&memory, bytes, RS_CU_MEMHOSTALLOC_PORTABLE);
  rs_cuda_leave(pushed, RS_OK);
  if (result == RS_CUDA_ERROR_OUT_OF_MEMORY)
    return RS_FAIL(RS_OUT_OF_MEMORY, "out of host memory: cannot pin %zu bytes", bytes);
  RS_CUDA_TRY(result, "allocate pinned memory");
  *out_memory = memory;
  return RS_OK;
}

static void free_pinned(const rs_module *module, void *memory) {
  bool pushed;
  if (rs_cuda_enter(module, &pushed) != RS_OK)
    return;
  rs_cuda.pinned_free(memory);
  rs_cuda_leave(pushed, RS_OK);
}

static bool is_pinned(const rs_module *module, void *host) {
  bool pushed;
  if (rs_cuda_enter(module, &pushed) != RS_OK)
    return false;
  unsigned flags;
  const rs_cu_result result = rs_cuda.pinned_flags(&flags, host);
  rs_cuda_leave(pushed, RS_OK);
  return result == RS_CUDA_SUCCESS;
}

static rs_status start_upload(rs_execution *execution, void *memory, const void *host,
                              size_t bytes) {
  const rs_cu_stream stream = ((struct rs_cuda_execution *)execution)->stream;
  bool pushed;
  RS_TRY(rs_cuda_enter(execution->module, &pushed));
  const rs_cu_result result = rs_cuda.memory_upload((uintptr_t)memory, host, bytes, stream);
  return rs_cuda_leave(pushed, rs_cuda_check(result, "copy to the GPU"));
}

static rs_status start_download(rs_execution *execution, void *host, const void *memory,
                                size_t bytes) {
  const rs_cu_stream stream = ((struct rs_cuda_execution *)execution)->stream;
  bool pushed;
  RS_TRY(rs_cuda_enter(execution->module, &pushed));
  const rs_cu_result result = rs_cuda.memory_download(host, (uintptr_t)memory, bytes, stream);
  return rs_cuda_leave(pushed, rs_cuda_check(result, "copy from the GPU"));
}

static rs_status create_event(const rs_module *module, void **out_event) {
  bool pushed;
  RS_TRY(rs_cuda_enter(module, &pushed));
  rs_cu_event event;
  const rs_cu_result result = rs_cuda.event_create(&event, RS_CU_EVENT_DISABLE_TIMING);
  if (result == RS_CUDA_SUCCESS)
    *out_event = event;
  return rs_cuda_leave(pushed, rs_cuda_check(result, "make an event"));
}

static void destroy_event(const rs_module *module, void *event) {
  bool pushed;
  if (rs_cuda_enter(module, &pushed) != RS_OK)
    return;
  rs_cuda.event_destroy(event);
  rs_cuda_leave(pushed, RS_OK);
}

static rs_status record_event(rs_execution *execution, void *event) {
  const rs_cu_stream stream = ((struct rs_cuda_execution *)execution)->stream;
  bool pushed;
  RS_TRY(rs_cuda_enter(execution->module, &pushed));
  const rs_cu_result result = rs_cuda.event_record(event, stream);
  return rs_cuda_leave(pushed, rs_cuda_check(result, "record an event"));
}

static rs_status wait_for_event(const rs_module *module, void *event) {
  bool pushed;
  RS_TRY(rs_cuda_enter(module, &pushed));
  const rs_cu_result result = rs_cuda.event_wait(event);
  return rs_cuda_leave(pushed, rs_cuda_check(result, "finish a copy to the GPU"));
}

const struct rs_async_copies rs_cuda_async_copies = {
    .allocate_pinned = allocate_pinned,
    .free_pinned = free_pinned,
    .is_pinned = is_pinned,
    .start_upload = start_upload,
    .start_download = start_download,
    .create_event = create_event,
    .destroy_event = destroy_event,
    .record_event = record_event,
    .wait_for_event = wait_for_event,
};
