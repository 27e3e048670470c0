// Loads a bundle on a GPU that can run it, and moves data to and from that GPU.
#include "array.h"
#include "cuda_backend.h"

#include <stdio.h>

// The latest PTX ISA that a driver reads. CUDA x.y brought PTX (x - 4).y, except that CUDA 12.6
// brought none, which left the rest of that series one behind.
static unsigned latest_ptx_version(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = driver_version % 1000 / 10;
  return (unsigned)((major - 4) * 10 + minor - (major == 12 && minor >= 6));
}

static rs_status check_device(const rs_bundle *bundle, int device, int shared_limit,
                              int *out_architecture) {
  RS_TRY(rs_cuda_architecture(device, out_architecture));
  if (bundle->target->architecture > (unsigned)*out_architecture)
    return RS_FAIL(RS_INCOMPATIBLE,
                   "the bundle was compiled for sm_%u, a later chip than this GPU, which is sm_%d",
                   bundle->target->architecture, *out_architecture);
  for (size_t i = 0; i < bundle->kernel_count; ++i)
    if (bundle->kernels[i].shared_bytes > (unsigned)shared_limit)
      return RS_FAIL(RS_INCOMPATIBLE,
                     "kernel %s, compiled for sm_%u, needs %u bytes of shared memory, but this "
                     "GPU (sm_%d) gives a block %d",
                     rs_bundle_kernel_name(bundle, i), bundle->target->architecture,
                     bundle->kernels[i].shared_bytes, *out_architecture, shared_limit);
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
  }
  return RS_OK;
}

// Unless this is done, a block can have only 48 KiB.
static rs_status allow_shared_memory(const struct rs_cuda_module *module, int bytes) {
  for (size_t i = 0; i < module->base.bundle->kernel_count; ++i)
    RS_CUDA_TRY(rs_cuda.function_set_attribute(module->functions[i],
                                               RS_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                               bytes),
                "raise a kernel's limit on shared memory");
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

// Fails with the reason if there is no cubin that the GPU runs.
static rs_status load_cubin(struct rs_cuda_module *module, int architecture) {
  const rs_bundle *bundle = module->base.bundle;
  if (bundle->cubin_bytes == 0)
    return RS_FAIL(RS_INCOMPATIBLE, "the bundle holds no cubin");
  if (bundle->target->architecture != (unsigned)architecture)
    return RS_FAIL(RS_INCOMPATIBLE, "the bundle's cubin is for sm_%u, but this GPU is sm_%d",
                   bundle->target->architecture, architecture);
  const rs_status status = load_image(module, bundle->cubin);
  if (status == RS_OK || status == RS_OUT_OF_MEMORY)
    return status;
  return RS_FAIL(RS_INCOMPATIBLE, "the NVIDIA driver refuses the bundle's cubin (%s)",
                 rs_error_message());
}

static rs_status load_ptx(struct rs_cuda_module *module) {
  const rs_bundle *bundle = module->base.bundle;
  const unsigned version = bundle->target->ptx_version;
  const unsigned latest = latest_ptx_version(rs_cuda.version);
  if (version > latest)
    return RS_FAIL(RS_INCOMPATIBLE,
                   "the bundle holds PTX %u.%u, but the NVIDIA driver (CUDA %d.%d) reads only up "
                   "to PTX %u.%u; update the driver",
                   version / 10, version % 10, rs_cuda.version / 1000, rs_cuda.version % 1000 / 10,
                   latest / 10, latest % 10);
  return load_image(module, bundle->code);
}

// The constant-time check saw the cubin's machine code, but cannot see what the driver makes of
// PTX.
static rs_status load_code(struct rs_cuda_module *module, const rs_module_options *options,
                           int architecture) {
  const rs_status status = load_cubin(module, architecture);
  if (status != RS_INCOMPATIBLE)
    return status;
  if (options->requires_cubin)
    return RS_FAIL(status, "a cubin is required, but %s", rs_error_message());
  char warning[RS_MESSAGE_BYTES];
  snprintf(warning, sizeof warning,
           "the GPU runs code that the driver compiled from PTX, whose machine code was not "
           "checked for constant time, because %s",
           rs_error_message());
  RS_TRY(load_ptx(module));
  if (module->base.bundle->cubin_bytes == 0)
    return RS_OK; // this bundle never promised checked machine code
  if (options->warn)
    options->warn(warning);
  else
    fprintf(stderr, "ringsmith: warning: %s\n", warning);
  return RS_OK;
}

static rs_status load(rs_module *base, const rs_module_options *options) {
  struct rs_cuda_module *module = (struct rs_cuda_module *)base;
  RS_TRY(rs_cuda_open());
  module->functions = rs_new_array(base->bundle->kernel_count, sizeof(rs_cu_function));
  if (!module->functions)
    return RS_FAIL_HOST_MEMORY();
  module->context = options->context;
  if (!module->context)
    RS_TRY(rs_private_context(options->device, &module->context));
  RS_CUDA_ENTER(module->context);
  int device, shared_limit, architecture;
  RS_CUDA_TRY(rs_cuda.context_device(&device), "find the context's GPU");
  RS_TRY(rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                       &shared_limit));
  RS_TRY(check_device(base->bundle, device, shared_limit, &architecture));
  RS_TRY(rs_private_stream_create(module->context, &module->stream));
  RS_TRY(load_code(module, options, architecture));
  RS_TRY(allow_shared_memory(module, shared_limit));
  return rs_cuda_spread_blocks(module, device);
}

static rs_status fill_tables(rs_module *base, const uint64_t *words) {
  const struct rs_cuda_module *module = (struct rs_cuda_module *)base;
  RS_CUDA_ENTER(module->context);
  rs_status status = RS_OK;
  for (size_t i = 0; status == RS_OK && i < base->bundle->target->setup_count; ++i)
    status = rs_cuda_start_kernel(base, i, words, module->stream, false);
  const rs_cu_result result = rs_cuda.stream_wait(module->stream);
  return status == RS_OK ? rs_cuda_check(result, "fill the tables") : status;
}

static void unload(rs_module *base) {
  struct rs_cuda_module *module = (struct rs_cuda_module *)base;
  free(module->functions);
  free(module->early_shared_bytes);
  if (!module->stream)
    return;
  RS_CUDA_SCOPE(module->context);
  if (scope.status != RS_OK)
    return;
  if (module->code)
    rs_cuda.module_unload(module->code);
  rs_cuda.stream_destroy(module->stream);
}

static rs_status allocate(const rs_module *module, size_t bytes, void **out_memory) {
  return rs_private_allocate(rs_cuda_context_of(module), bytes, out_memory);
}

static void free_memory(const rs_module *module, void *memory) {
  rs_private_free(rs_cuda_context_of(module), memory);
}

// The driver's "synchronous" upload returns once pageable data is staged, before it has arrived,
// and no non-blocking stream would wait for it. So copies go on a stream, and wait for that.
static rs_status upload(const rs_module *base, void *memory, const void *host, size_t bytes) {
  const struct rs_cuda_module *module = (const struct rs_cuda_module *)base;
  RS_CUDA_ENTER(module->context);
  RS_CUDA_TRY(rs_cuda.memory_upload((uintptr_t)memory, host, bytes, module->stream),
              "copy to the GPU");
  return rs_cuda_check(rs_cuda.stream_wait(module->stream), "copy to the GPU");
}

static rs_status download(const rs_module *base, void *host, const void *memory, size_t bytes) {
  const struct rs_cuda_module *module = (const struct rs_cuda_module *)base;
  RS_CUDA_ENTER(module->context);
  RS_CUDA_TRY(rs_cuda.memory_download(host, (uintptr_t)memory, bytes, module->stream),
              "copy from the GPU");
  return rs_cuda_check(rs_cuda.stream_wait(module->stream), "copy from the GPU");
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
