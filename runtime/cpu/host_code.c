// Loads a bundle's shared object from memory, if the processor can run it.
#include "array.h"
#include "host.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const isa_names[] = {
    [RS_ISA_X86_64] = "x86-64",         [RS_ISA_AVX2] = "avx2", [RS_ISA_AVX512] = "avx512",
    [RS_ISA_AVX512IFMA] = "avx512ifma", [RS_ISA_NEON] = "neon",
};

static bool host_has(uint32_t isa) {
#if defined(__x86_64__)
  switch (isa) {
  case RS_ISA_X86_64:
    return true;
  case RS_ISA_AVX2:
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  case RS_ISA_AVX512:
    return host_has(RS_ISA_AVX2) && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  case RS_ISA_AVX512IFMA:
    return host_has(RS_ISA_AVX512) && __builtin_cpu_supports("avx512ifma");
  default:
    return false;
  }
#elif defined(__aarch64__)
  return isa == RS_ISA_NEON;
#else
  (void)isa;
  return false;
#endif
}

static bool write_all(int file, const char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t written = write(file, bytes + done, size - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR)
      return false;
  }
  return true;
}

// Given a path that it has seen, dlopen returns the library that it loaded then, and descriptors
// are reused once closed. So the path also spells the file's inode number, which no other loaded
// library has, in steps that lead nowhere: "./" for a one and "/" for a zero.
static void *open_descriptor(int file, uint64_t inode) {
  char path[256] = "/proc/self/fd/";
  size_t length = strlen(path);
  for (; inode != 0; inode >>= 1) {
    if (inode & 1)
      path[length++] = '.';
    path[length++] = '/';
  }
  snprintf(path + length, sizeof path - length, "%d", file);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

// The loader's message, without the path that it starts with.
static const char *loader_complaint(void) {
  const char *message = dlerror();
  const char *separator = strstr(message, ": ");
  return separator ? separator + 2 : message;
}

static rs_status open_library(const rs_bundle *bundle, void **out_library) {
  const int file = memfd_create("ringsmith", MFD_CLOEXEC);
  if (file < 0)
    return RS_FAIL(RS_IO_ERROR, "cannot make a file in memory for the code: %s", strerror(errno));
  rs_status status = RS_OK;
  struct stat facts;
  if (write_all(file, bundle->code, bundle->code_bytes) && fstat(file, &facts) == 0) {
    *out_library = open_descriptor(file, facts.st_ino);
    if (!*out_library)
      status = RS_FAIL(RS_INCOMPATIBLE, "cannot load the bundle's code: %s", loader_complaint());
  } else {
    status = RS_FAIL(RS_IO_ERROR, "cannot write the code to memory: %s", strerror(errno));
  }
  close(file);
  return status;
}

rs_status rs_host_load(rs_module *module, const rs_module_options *options) {
  (void)options;
  struct rs_host_module *host = (struct rs_host_module *)module;
  const rs_bundle *bundle = module->bundle;
  if (!host_has(bundle->target->architecture))
    return RS_FAIL(RS_INCOMPATIBLE,
                   "the bundle was compiled for %s, an instruction set that this processor lacks",
                   isa_names[bundle->target->architecture]);
  RS_TRY(open_library(bundle, &host->library));

  host->kernels = rs_new_array(bundle->kernel_count, sizeof *host->kernels);
  if (!host->kernels)
    return RS_FAIL_HOST_MEMORY();
  for (size_t i = 0; i < bundle->kernel_count; ++i) {
    const char *name = rs_bundle_kernel_name(bundle, i);
    host->kernels[i] = (rs_host_kernel)dlsym(host->library, name);
    if (!host->kernels[i])
      return RS_FAIL_MALFORMED("its code has no kernel %s", name);
  }
  return RS_OK;
}

void rs_host_unload(rs_module *module) {
  struct rs_host_module *host = (struct rs_host_module *)module;
  free(host->kernels);
  if (host->library)
    dlclose(host->library);
}
