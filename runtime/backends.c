// Chooses a bundle's back end. This file stands above the folders, so that core/ names none.
#include "backend.h"

extern const struct rs_backend rs_cpu_backend;
extern const struct rs_backend rs_emulator_backend;
extern const struct rs_backend rs_cuda_backend;

static const struct rs_backend *const backends[] = {
    [RS_BACKEND_CPU] = &rs_cpu_backend,
    [RS_BACKEND_EMULATOR] = &rs_emulator_backend,
    [RS_BACKEND_CUDA] = &rs_cuda_backend,
};

rs_status rs_module_create(const rs_bundle *bundle, const rs_module_options *options,
                           rs_module **out_module) {
  RS_REQUIRE(out_module);
  *out_module = NULL;
  RS_REQUIRE(bundle);
  return rs_module_create_on(backends[bundle->target->backend], bundle, options, out_module);
}
