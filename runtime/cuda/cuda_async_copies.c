// Pinned host memory, and copies that overlap other streams' work.
#include "cuda_backend.h"

static rs_cu_stream stream_of(const rs_execution *execution) {
  return ((const struct rs_cuda_execution *)execution)->stream;
}

static rs_status allocate_pinned(const rs_module *module, size_t bytes, void **out_memory) {
  RS_CUDA_ENTER(rs_cuda_context_of(module));
  void *memory;
  const rs_cu_result result = rs_cuda.pinned_allocate(&memory, bytes, RS_CU_MEMHOSTALLOC_PORTABLE);
  if (result == RS_CUDA_ERROR_OUT_OF_MEMORY)
    return RS_FAIL(RS_OUT_OF_MEMORY, "out of host memory: cannot pin %zu bytes", bytes);
  RS_CUDA_TRY(result, "allocate pinned memory");
  *out_memory = memory;
  return RS_OK;
}

static void free_pinned(const rs_module *module, void *memory) {
  RS_CUDA_SCOPE(rs_cuda_context_of(module));
  if (scope.status == RS_OK)
    rs_cuda.pinned_free(memory);
}

static bool is_pinned(const rs_module *module, void *host) {
  RS_CUDA_SCOPE(rs_cuda_context_of(module));
  unsigned flags;
  return scope.status == RS_OK && rs_cuda.pinned_flags(&flags, host) == RS_CUDA_SUCCESS;
}

static rs_status start_upload(rs_execution *execution, void *memory, const void *host,
                              size_t bytes) {
  RS_CUDA_ENTER(rs_cuda_context_of(execution->module));
  return rs_cuda_check(rs_cuda.memory_upload((uintptr_t)memory, host, bytes, stream_of(execution)),
                       "copy to the GPU");
}

static rs_status start_download(rs_execution *execution, void *host, const void *memory,
                                size_t bytes) {
  RS_CUDA_ENTER(rs_cuda_context_of(execution->module));
  return rs_cuda_check(
      rs_cuda.memory_download(host, (uintptr_t)memory, bytes, stream_of(execution)),
      "copy from the GPU");
}

static rs_status create_event(const rs_module *module, void **out_event) {
  rs_cu_event event;
  RS_TRY(rs_private_event_create(rs_cuda_context_of(module), &event));
  *out_event = event;
  return RS_OK;
}

static void destroy_event(const rs_module *module, void *event) {
  RS_CUDA_SCOPE(rs_cuda_context_of(module));
  if (scope.status == RS_OK)
    rs_cuda.event_destroy(event);
}

static rs_status record_event(rs_execution *execution, void *event) {
  return rs_private_event_record(rs_cuda_context_of(execution->module), event,
                                 stream_of(execution));
}

static rs_status wait_for_event(const rs_module *module, void *event) {
  return rs_private_event_wait(rs_cuda_context_of(module), event);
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
