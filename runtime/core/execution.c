// The execution's side of the interface, common to all back ends.
#include "array.h"
#include "backend.h"
#include "plan.h"
#include "residues.h"

#include <sched.h>
#include <string.h>

enum {
  ALIGNMENT = 16,            // of the widest access that a kernel assumes to be aligned
  MAX_THREADS = CPU_SETSIZE, // 1024, the processors that an affinity mask can name
};

static rs_status check_options(const rs_execution_options *options) {
  if (options->size < sizeof *options)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the options' size must be sizeof(rs_execution_options)");
  if (options->threads < 0 || options->threads > MAX_THREADS)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the number of threads must be from 1 to %d, not %d",
                   MAX_THREADS, options->threads);
  if ((unsigned)options->replay > RS_REPLAY_DIRECT)
    return RS_FAIL(RS_INVALID_ARGUMENT, "%d is not an rs_replay", (int)options->replay);
  if ((uintptr_t)options->workspace % ALIGNMENT != 0)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the workspace is not aligned to %d bytes", ALIGNMENT);
  return RS_OK;
}

static rs_status initialize(rs_execution *execution, const rs_execution_options *options) {
  const rs_module *module = execution->module;
  const rs_bundle *bundle = module->bundle;
  execution->operands = rs_new_array(bundle->operand_count, sizeof *execution->operands);
  execution->staging = rs_new_array(bundle->operand_count, sizeof *execution->staging);
  execution->words = rs_new_array(bundle->argument_count, sizeof *execution->words);
  if (!execution->operands || !execution->staging || !execution->words)
    return RS_FAIL_HOST_MEMORY();
  execution->workspace = options->workspace;
  execution->owns_workspace = !options->workspace;
  if (execution->owns_workspace)
    RS_TRY(rs_module_allocate(module, bundle->target->workspace_bytes, &execution->workspace));
  return module->backend->prepare(execution, options);
}

rs_status rs_execution_create(const rs_module *module, const rs_execution_options *options,
                              rs_execution **out_execution) {
  static const rs_execution_options defaults = {.size = sizeof defaults};
  RS_REQUIRE(out_execution);
  *out_execution = NULL;
  RS_REQUIRE(module);
  if (!options)
    options = &defaults;
  RS_TRY(check_options(options));

  rs_execution *execution = calloc(1, module->backend->execution_bytes);
  if (!execution)
    return RS_FAIL_HOST_MEMORY();
  execution->module = module;
  const rs_status status = initialize(execution, options);
  if (status == RS_OK)
    *out_execution = execution;
  else
    rs_execution_destroy(execution);
  return status;
}

void rs_execution_destroy(rs_execution *execution) {
  if (!execution)
    return;
  const rs_module *module = execution->module;
  module->backend->release(execution);
  for (size_t i = 0; execution->staging && i < module->bundle->operand_count; ++i)
    rs_module_free(module, execution->staging[i]);
  if (execution->owns_workspace)
    rs_module_free(module, execution->workspace);
  free(execution->words);
  free(execution->staging);
  free(execution->operands);
  free(execution);
}

static bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
  return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

static rs_status check_count(const rs_bundle *bundle, void *const *operands, size_t count) {
  if (count != bundle->operand_count)
    return RS_FAIL(RS_INVALID_ARGUMENT, "expected %zu operands (%zu in, %zu out), but got %zu",
                   bundle->operand_count, bundle->input_count, rs_bundle_output_count(bundle),
                   count);
  if (!operands)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the array of operands is NULL");
  return RS_OK;
}

rs_status rs_operand_check_address(const rs_bundle *bundle, size_t index, const void *address,
                                   size_t alignment) {
  if (!address)
    return RS_FAIL(RS_INVALID_ARGUMENT, "%s is NULL", rs_plan_operand_name(bundle, index).text);
  if ((uintptr_t)address % alignment != 0)
    return RS_FAIL(RS_INVALID_ARGUMENT, "%s is not aligned to %zu bytes",
                   rs_plan_operand_name(bundle, index).text, alignment);
  return RS_OK;
}

static rs_status check_operand(const rs_bundle *bundle, void *const *operands, size_t index,
                               size_t alignment) {
  RS_TRY(rs_operand_check_address(bundle, index, operands[index], alignment));
  if (index < bundle->input_count)
    return RS_OK;
  for (size_t other = 0; other < index; ++other)
    if (overlap(operands[index], bundle->operands[index].bytes, operands[other],
                bundle->operands[other].bytes))
      return RS_FAIL(RS_INVALID_ARGUMENT, "%s overlaps %s",
                     rs_plan_operand_name(bundle, index).text,
                     rs_plan_operand_name(bundle, other).text);
  return RS_OK;
}

// Points the launches at `operands`. If they are those of the last call, that is one comparison.
static rs_status bind_operands(rs_execution *execution, void *const *operands, size_t count) {
  const rs_module *module = execution->module;
  const rs_bundle *bundle = module->bundle;
  RS_TRY(check_count(bundle, operands, count));
  if (execution->is_bound && memcmp(execution->operands, operands, count * sizeof *operands) == 0)
    return RS_OK;

  const size_t workspace_bytes = bundle->target->workspace_bytes;
  for (size_t i = 0; i < count; ++i) {
    RS_TRY(check_operand(bundle, operands, i, ALIGNMENT));
    if (workspace_bytes != 0 &&
        overlap(operands[i], bundle->operands[i].bytes, execution->workspace, workspace_bytes))
      return RS_FAIL(RS_INVALID_ARGUMENT, "%s overlaps the workspace",
                     rs_plan_operand_name(bundle, i).text);
  }
  execution->is_bound = false;
  memcpy(execution->operands, operands, count * sizeof *operands);
  rs_plan_resolve(bundle, operands, execution->workspace, module->tables, execution->words);
  if (module->backend->rebind)
    RS_TRY(module->backend->rebind(execution));
  execution->is_bound = true;
  return RS_OK;
}

rs_status rs_execution_launch(rs_execution *execution, void *const *operands, size_t count) {
  RS_REQUIRE(execution);
  RS_TRY(bind_operands(execution, operands, count));
  return execution->module->backend->launch(execution);
}

rs_status rs_execution_wait(rs_execution *execution) {
  RS_REQUIRE(execution);
  const struct rs_backend *backend = execution->module->backend;
  return backend->wait ? backend->wait(execution) : RS_OK;
}

rs_status rs_execution_run(rs_execution *execution, void *const *operands, size_t count) {
  RS_REQUIRE(execution);
  const rs_module *module = execution->module;
  const rs_bundle *bundle = module->bundle;
  RS_TRY(check_count(bundle, operands, count));
  for (size_t i = 0; i < count; ++i)
    RS_TRY(check_operand(bundle, operands, i, bundle->operands[i].word_bytes));
  for (size_t i = 0; i < bundle->input_count; ++i)
    RS_TRY(rs_residues_check(&bundle->operands[i], i, operands[i]));

  void **staging = execution->staging;
  for (size_t i = 0; i < count; ++i)
    if (!staging[i])
      RS_TRY(rs_module_allocate(module, bundle->operands[i].bytes, &staging[i]));
  for (size_t i = 0; i < bundle->input_count; ++i)
    RS_TRY(rs_module_upload(module, staging[i], operands[i], bundle->operands[i].bytes));
  RS_TRY(rs_execution_launch(execution, staging, count));
  RS_TRY(rs_execution_wait(execution));
  for (size_t i = bundle->input_count; i < count; ++i)
    RS_TRY(rs_module_download(module, operands[i], staging[i], bundle->operands[i].bytes));
  return RS_OK;
}

rs_status rs_execution_time(rs_execution *execution, void *const *operands, size_t count,
                            size_t calls, double *out_microseconds) {
  RS_REQUIRE(execution);
  RS_REQUIRE(out_microseconds);
  if (calls == 0)
    return RS_FAIL(RS_INVALID_ARGUMENT, "timing needs at least one call");
  RS_TRY(bind_operands(execution, operands, count));
  double total;
  RS_TRY(execution->module->backend->time(execution, calls, &total));
  *out_microseconds = total / (double)calls;
  return RS_OK;
}

rs_status rs_execution_time_launches(rs_execution *execution, void *const *operands, size_t count,
                                     size_t calls, double *out_microseconds, size_t launch_count) {
  RS_REQUIRE(execution);
  RS_REQUIRE(out_microseconds);
  if (calls == 0)
    return RS_FAIL(RS_INVALID_ARGUMENT, "timing needs at least one call");
  const size_t expected = rs_bundle_launch_count(execution->module->bundle);
  if (launch_count != expected)
    return RS_FAIL(RS_INVALID_ARGUMENT, "a call has %zu launches, not %zu", expected, launch_count);
  RS_TRY(bind_operands(execution, operands, count));
  for (size_t i = 0; i < launch_count; ++i)
    out_microseconds[i] = 0;
  RS_TRY(execution->module->backend->time_launches(execution, calls, out_microseconds));
  for (size_t i = 0; i < launch_count; ++i)
    out_microseconds[i] /= (double)calls;
  return RS_OK;
}
