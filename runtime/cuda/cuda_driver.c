#include "cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct rs_cuda_driver rs_cuda;

static pthread_once_t open_once = PTHREAD_ONCE_INIT;
static rs_status open_status;
static char open_message[RS_MESSAGE_BYTES];

static bool is_forked_child;

#define FORK_ADVICE "fork before the first use of a GPU, or start workers with spawn or forkserver"

static const char *explain(rs_cu_result result) {
  const char *reason = NULL;
  rs_cuda.get_error_string(result, &reason);
  return reason ? reason : "unknown error";
}

rs_status rs_cuda_fail(rs_cu_result result, const char *action) {
  if (result == RS_CUDA_ERROR_NOT_INITIALIZED)
    return RS_FAIL(RS_UNAVAILABLE,
                   "cannot %s (CUDA error %u), as happens in a process that was forked after "
                   "another library had started the driver; " FORK_ADVICE,
                   action, result);
  return RS_FAIL(result == RS_CUDA_ERROR_OUT_OF_MEMORY ? RS_OUT_OF_MEMORY : RS_DEVICE_ERROR,
                 "cannot %s: %s (CUDA error %u)", action, explain(result), result);
}

static void *find_revised(void *library, const char *symbol) {
  void *function = dlsym(library, symbol);
  if (function)
    return function;
  char older[64];
  snprintf(older, sizeof older, "%.*s", (int)(strlen(symbol) - strlen("_v2")), symbol);
  return dlsym(library, older);
}

static void *require(void *function, const char *symbol, const char **out_missing) {
  if (!function)
    *out_missing = symbol;
  return function;
}

static rs_status find_functions(void *library) {
  const char *missing = NULL;
#define REQUIRED(field, symbol, parameters)                                                        \
  rs_cuda.field = require(dlsym(library, #symbol), #symbol, &missing);
#define REVISED(field, symbol, parameters)                                                         \
  rs_cuda.field = require(find_revised(library, #symbol), #symbol, &missing);
#define OPTIONAL(field, symbol, parameters) rs_cuda.field = dlsym(library, #symbol);
  RS_CUDA_REQUIRED_FUNCTIONS(REQUIRED)
  RS_CUDA_SUPERSEDED_FUNCTIONS(REQUIRED)
  RS_CUDA_REVISED_FUNCTIONS(REVISED)
  RS_CUDA_OPTIONAL_FUNCTIONS(OPTIONAL)
  if (missing)
    return RS_FAIL(RS_UNAVAILABLE,
                   "the NVIDIA driver is too old: it lacks %s; CUDA 11.4 or later is needed",
                   missing);
  return RS_OK;
}

static void note_fork(void) { is_forked_child = true; }

static rs_status start_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return RS_FAIL(RS_UNAVAILABLE, "no NVIDIA driver was found (%s)", dlerror());
  RS_TRY(find_functions(library));
  const rs_cu_result result = rs_cuda.initialize(0);
  if (result == RS_CUDA_ERROR_NO_DEVICE)
    return RS_FAIL(RS_UNAVAILABLE, "the NVIDIA driver finds no GPU");
  if (result == RS_CUDA_ERROR_NOT_INITIALIZED)
    return rs_cuda_fail(result, "start the NVIDIA driver");
  if (result != RS_CUDA_SUCCESS)
    return RS_FAIL(RS_UNAVAILABLE, "the NVIDIA driver does not start: %s (CUDA error %u)",
                   explain(result), result);
  if (pthread_atfork(NULL, NULL, note_fork) != 0)
    return RS_FAIL_HOST_MEMORY();
  return rs_cuda_check(rs_cuda.get_version(&rs_cuda.version), "read the driver's version");
}

static void open_driver(void) {
  open_status = start_driver();
  snprintf(open_message, sizeof open_message, "%s", rs_error_message());
}

rs_status rs_cuda_check_process(void) {
  if (is_forked_child)
    return RS_FAIL(RS_UNAVAILABLE, "this process cannot use a GPU, because it was forked after its "
                                   "parent had started the NVIDIA driver; " FORK_ADVICE);
  return RS_OK;
}

rs_status rs_cuda_open(void) {
  RS_TRY(rs_cuda_check_process());
  pthread_once(&open_once, open_driver);
  return open_status == RS_OK ? RS_OK : RS_FAIL(open_status, "%s", open_message);
}

rs_status rs_cuda_find_device(int ordinal, int *out_device) {
  int count;
  RS_CUDA_TRY(rs_cuda.device_count(&count), "count the GPUs");
  if (ordinal < 0 || ordinal >= count)
    return RS_FAIL(RS_UNAVAILABLE, "there is no GPU %d: the NVIDIA driver finds %d", ordinal,
                   count);
  return rs_cuda_check(rs_cuda.device_get(out_device, ordinal), "open the GPU");
}

rs_status rs_cuda_query(int device, unsigned attribute, int *out_value) {
  return rs_cuda_check(rs_cuda.device_attribute(out_value, attribute, device), "query the GPU");
}

rs_status rs_cuda_architecture(int device, int *out_architecture) {
  int major, minor;
  RS_TRY(rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major));
  RS_TRY(rs_cuda_query(device, RS_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor));
  *out_architecture = major * 10 + minor;
  return RS_OK;
}

rs_status rs_gpu_architecture(int device, int *out_architecture) {
  RS_REQUIRE(out_architecture);
  RS_TRY(rs_cuda_open());
  int handle;
  RS_TRY(rs_cuda_find_device(device, &handle));
  return rs_cuda_architecture(handle, out_architecture);
}

rs_status rs_gpu_describe(int device, rs_gpu_info *out_info) {
  RS_REQUIRE(out_info);
  if (out_info->size < sizeof *out_info)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the description's size must be sizeof(rs_gpu_info)");
  RS_TRY(rs_cuda_open());
  int handle;
  RS_TRY(rs_cuda_find_device(device, &handle));
  *out_info = (rs_gpu_info){.size = out_info->size};
  RS_CUDA_TRY(rs_cuda.device_name(out_info->name, (int)sizeof out_info->name - 1, handle),
              "read the GPU's name");
  RS_TRY(rs_cuda_architecture(handle, &out_info->architecture));
  RS_TRY(rs_cuda_query(handle, RS_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                       &out_info->multiprocessors));
  RS_TRY(rs_cuda_query(handle, RS_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                       &out_info->shared_bytes));
  return rs_cuda_query(handle, RS_CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO,
                       &out_info->f32_to_f64_ratio);
}
