// The module's side of the interface, common to all back ends.
#include "array.h"
#include "backend.h"
#include "plan.h"

#include <string.h>

static rs_status initialize(rs_module *module, const rs_module_options *options) {
  const rs_bundle *bundle = module->bundle;
  RS_TRY(module->backend->load(module, options));
  RS_TRY(rs_module_allocate(module, bundle->target->table_bytes, &module->tables));
  if (bundle->constant_bytes != 0)
    RS_TRY(
        module->backend->upload(module, module->tables, bundle->constants, bundle->constant_bytes));
  uint64_t *words = rs_new_array(bundle->argument_count, sizeof *words);
  if (!words)
    return RS_FAIL_HOST_MEMORY();
  rs_plan_resolve(bundle, NULL, NULL, module->tables, words);
  const rs_status status = module->backend->fill_tables(module, words);
  free(words);
  return status;
}

rs_status rs_module_create_on(const struct rs_backend *backend, const rs_bundle *bundle,
                              const rs_module_options *options, rs_module **out_module) {
  // A program that was built before `requires_cubin` was added passes a shorter structure.
  rs_module_options given = {.size = sizeof given};
  if (options && options->size >= sizeof given)
    given = *options;
  else if (options && options->size >= offsetof(rs_module_options, requires_cubin))
    memcpy(&given, options, offsetof(rs_module_options, requires_cubin));
  else if (options)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the options' size must be sizeof(rs_module_options)");

  rs_module *module = calloc(1, backend->module_bytes);
  if (!module)
    return RS_FAIL_HOST_MEMORY();
  module->bundle = bundle;
  module->backend = backend;
  const rs_status status = initialize(module, &given);
  if (status == RS_OK)
    *out_module = module;
  else
    rs_module_destroy(module);
  return status;
}

void rs_module_destroy(rs_module *module) {
  if (!module)
    return;
  rs_module_free(module, module->tables);
  module->backend->unload(module);
  free(module);
}

rs_status rs_module_allocate(const rs_module *module, size_t bytes, void **out_memory) {
  RS_REQUIRE(out_memory);
  *out_memory = NULL;
  RS_REQUIRE(module);
  return module->backend->allocate(module, bytes ? bytes : 1, out_memory);
}

void rs_module_free(const rs_module *module, void *memory) {
  if (module && memory)
    module->backend->free(module, memory);
}

rs_status rs_module_allocate_pinned(const rs_module *module, size_t bytes, void **out_memory) {
  if (!module || !module->backend->copies || !out_memory)
    return rs_module_allocate(module, bytes, out_memory);
  *out_memory = NULL;
  return module->backend->copies->allocate_pinned(module, bytes ? bytes : 1, out_memory);
}

void rs_module_free_pinned(const rs_module *module, void *memory) {
  if (module && memory && module->backend->copies)
    module->backend->copies->free_pinned(module, memory);
  else
    rs_module_free(module, memory);
}

rs_status rs_module_upload(const rs_module *module, void *memory, const void *host, size_t bytes) {
  RS_REQUIRE(module);
  if (bytes == 0)
    return RS_OK;
  RS_REQUIRE(memory);
  RS_REQUIRE(host);
  return module->backend->upload(module, memory, host, bytes);
}

rs_status rs_module_download(const rs_module *module, void *host, const void *memory,
                             size_t bytes) {
  RS_REQUIRE(module);
  if (bytes == 0)
    return RS_OK;
  RS_REQUIRE(host);
  RS_REQUIRE(memory);
  return module->backend->download(module, host, memory, bytes);
}
