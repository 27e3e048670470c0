// Loads a bundle on a GPU that can run it, and moves data to and from that GPU.
#include "array.h"
#include "cuda_backend.h"

// A kernel has to ask for more dynamic shared memory than this.
enum { DEFAULT_SHARED_BYTES = 48 * 1024 };

// The latest PTX ISA that a driver reads. CUDA x.y brought PTX (x - 4).y, except that CUDA 12.6
// brought none, which left the rest of that series one behind.
static unsigned latest_ptx_version(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = driver_version % 1000 / 10;
  return (unsigned)((major - 4) * 10 + minor - (major == 12 && minor >= 6));
}

static rs_status check_device(const rs_bundle *bundle, int device, int *out_architecture) {
  RS_TRY(rs_cuda_architecture(device, out_architecture));
  if (bundle->target->architecture > (unsigned)*out_architecture)
    return RS_FAIL(RS_INCOMPATIBLE,
                   "the bundle was compiled for sm_%u, a later chip than this GPU, which is sm_%d",
                   bundle->target->architecture, *out_architecture);
  int limit;
  RS_TRY(rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &limit));
  for (size_t i = 0; i < bundle->kernel_count; ++i)
    if (bundle->kernels[i].shared_bytes > (unsigned)limit)
      return RS_FAIL(RS_INCOMPATIBLE,
                     "kernel %s, compiled for sm_%u, needs %u bytes of shared memory, but this "
                     "GPU (sm_%d) gives a block %d",
                     rs_bundle_kernel_name(bundle, i), bundle->target->architecture,
                     bundle->kernels[i].shared_bytes, *out_architecture, limit);
  return RS_OK;
}

static rs_status find_kernels(struct rs_cuda_module *module) {
  const rs_bundle *bundle = module->base.bundle;
  for (size_t i = 0; i < bundle->kernel_count; ++i) {
    const char *name = rs_bundle_kernel_name(bundle, i);
    const rs_cu_result result = rs_cuda.module_function(&module->functions[i], module->code, name);
    if (result == RS_CUDA_ERROR_NOT_FOUND)
      return RS_FAIL_MALFORMED("its code has no kernel %s", name);
    RS_CUDA_TRY(result, "load a kernel");
    if (bundle->kernels[i].shared_bytes > DEFAULT_SHARED_BYTES)
      RS_CUDA_TRY(rs_cuda.function_set_attribute(module->functions[i],
                                                 RS_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                 (int)bundle->kernels[i].shared_bytes),
                  "raise a kernel's limit on shared memory");
  }
  return RS_OK;
}

// A driver that loads lazily may refuse an image only when its kernels are looked up.
static rs_status load_image(struct rs_cuda_module *module, const char *image) {
  char log[RS_MESSAGE_BYTES] = "";
  unsigned options[] = {RS_CU_JIT_ERROR_LOG_BUFFER, RS_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(sizeof log - 1)};
  rs_cu_module code;
  const rs_cu_result result = rs_cuda.module_load(&code, image, 2, options, values);
  if (result != RS_CUDA_SUCCESS) {
    const rs_status status = rs_cuda_fail(result, "load the bundle's code");
    return RS_FAIL(status, "%s%s%s", rs_error_message(), log[0] ? ": " : "", log);
  }
  module->code = code;
  const rs_status status = find_kernels(module);
  if (status != RS_OK) {
    rs_cuda.module_unload(code);
    module->code = NULL;
  }
  return status;
}

static rs_status load_in_context(struct rs_cuda_module *module) {
  const rs_bundle *bundle = module->base.bundle;
  const struct rs_format_target *target = bundle->target;
  int device, architecture;
  RS_CUDA_TRY(rs_cuda.context_device(&device), "find the context's GPU");
  RS_TRY(check_device(bundle, device, &architecture));
  RS_CUDA_TRY(rs_cuda.stream_create(&module->stream, RS_CU_STREAM_NON_BLOCKING), "make a stream");

  if (bundle->cubin_bytes != 0 && target->architecture == (unsigned)architecture &&
      load_image(module, bundle->cubin) == RS_OK)
    return RS_OK;
  const unsigned latest = latest_ptx_version(rs_cuda.version);
  if (target->ptx_version > latest)
    return RS_FAIL(RS_INCOMPATIBLE,
                   "the bundle holds PTX %u.%u, but the NVIDIA driver (CUDA %d.%d) reads only up "
                   "to PTX %u.%u; update the driver",
                   target->ptx_version / 10, target->ptx_version % 10, rs_cuda.version / 1000,
                   rs_cuda.version % 1000 / 10, latest / 10, latest % 10);
  return load_image(module, bundle->code);
}

static rs_status load(rs_module *base, const rs_module_options *options) {
  struct rs_cuda_module *module = (struct rs_cuda_module *)base;
  RS_TRY(rs_cuda_open());
  module->functions = rs_new_array(base->bundle->kernel_count, sizeof(rs_cu_function));
  if (!module->functions)
    return RS_FAIL_HOST_MEMORY();
  rs_cu_context context = options->context;
  if (!context) {
    // It is never released: the driver would destroy the context with the last module, and take
    // far longer to make it again than to load the next one.
    int device;
    RS_TRY(rs_cuda_find_device(options->device, &device));
    RS_CUDA_TRY(rs_cuda.context_retain_primary(&context, device), "make a context");
  }
  module->context = context;
  bool pushed;
  RS_TRY(rs_cuda_enter(base, &pushed));
  return rs_cuda_leave(pushed, load_in_context(module));
}

static rs_status fill_tables(rs_module *base, const uint64_t *words) {
  const rs_cu_stream stream = ((struct rs_cuda_module *)base)->stream;
  bool pushed;
  RS_TRY(rs_cuda_enter(base, &pushed));
  rs_status status = RS_OK;
  for (size_t i = 0; status == RS_OK && i < base->bundle->target->setup_count; ++i)
    status = rs_cuda_start_kernel(base, i, words, stream, false);
  const rs_cu_result result = rs_cuda.stream_wait(stream);
  return rs_cuda_leave(pushed, status == RS_OK ? rs_cuda_check(result, "fill the tables") : status);
}

static void unload(rs_module *base) {
  struct rs_cuda_module *module = (struct rs_cuda_module *)base;
  free(module->functions);
  bool pushed;
  if (!module->stream || rs_cuda_enter(base, &pushed) != RS_OK)
    return;
  if (module->code)
    rs_cuda.module_unload(module->code);
  rs_cuda.stream_destroy(module->stream);
  rs_cuda_leave(pushed, RS_OK);
}

static rs_status allocate(const rs_module *module, size_t bytes, void **out_memory) {
  bool pushed;
  RS_TRY(rs_cuda_enter(module, &pushed));
  rs_cu_address address;
  const rs_cu_result result = rs_cuda.memory_allocate(&address, bytes);
  rs_cuda_leave(pushed, RS_OK);
  if (result == RS_CUDA_ERROR_OUT_OF_MEMORY)
    return RS_FAIL(RS_OUT_OF_MEMORY, "out of GPU memory: cannot allocate %zu bytes", bytes);
  RS_CUDA_TRY(result, "allocate GPU memory");
  *out_memory = (void *)(uintptr_t)address;
  return RS_OK;
}

static void free_memory(const rs_module *module, void *memory) {
  bool pushed;
  if (rs_cuda_enter(module, &pushed) != RS_OK)
    return;
  rs_cuda.memory_free((uintptr_t)memory);
  rs_cuda_leave(pushed, RS_OK);
}

// The driver's "synchronous" upload returns once pageable data is staged, before it has arrived,
// and no non-blocking stream would wait for it. So copies go on a stream, and wait for that.
static rs_status upload(const rs_module *module, void *memory, const void *host, size_t bytes) {
  const rs_cu_stream stream = ((const struct rs_cuda_module *)module)->stream;
  bool pushed;
  RS_TRY(rs_cuda_enter(module, &pushed));
  rs_cu_result result = rs_cuda.memory_upload((uintptr_t)memory, host, bytes, stream);
  if (result == RS_CUDA_SUCCESS)
    result = rs_cuda.stream_wait(stream);
  return rs_cuda_leave(pushed, rs_cuda_check(result, "copy to the GPU"));
}

static rs_status download(const rs_module *module, void *host, const void *memory, size_t bytes) {
  const rs_cu_stream stream = ((const struct rs_cuda_module *)module)->stream;
  bool pushed;
  RS_TRY(rs_cuda_enter(module, &pushed));
  rs_cu_result result = rs_cuda.memory_download(host, (uintptr_t)memory, bytes, stream);
  if (result == RS_CUDA_SUCCESS)
    result = rs_cuda.stream_wait(stream);
  return rs_cuda_leave(pushed, rs_cuda_check(result, "copy from the GPU"));
}

const struct rs_backend rs_cuda_backend = {
    .module_bytes = sizeof(struct rs_cuda_module),
    .execution_bytes = sizeof(struct rs_cuda_execution),
    .copies = &rs_cuda_async_copies,
    .load = load,
    .fill_tables = fill_tables,
    .unload = unload,
    .allocate = allocate,
    .free = free_memory,
    .upload = upload,
    .download = download,
    .prepare = rs_cuda_prepare,
    .release = rs_cuda_release,
    .rebind = rs_cuda_rebind,
    .launch = rs_cuda_launch,
    .wait = rs_cuda_wait,
    .time = rs_cuda_time,
    .time_launches = rs_cuda_time_launches,
};
