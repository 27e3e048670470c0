// The CPU back end: launches run one after another, and threads share out each launch's blocks.
#include "array.h"
#include "host.h"
#include "plan.h"
#include "thread_pool.h"

#include <stdatomic.h>

// Threads, each with its own scratch memory.
struct cpu_threads {
  size_t count;
  void **scratch;
  struct rs_thread_pool *pool;
};

struct cpu_execution {
  rs_execution base;
  struct cpu_threads workers;
};

// A launch in progress.
struct running_launch {
  struct rs_kernel_hooks hooks; // first, so that a hook finds its launch
  const struct rs_format_launch *launch;
  rs_host_kernel kernel;
  const uint64_t *words;
  void *const *scratch;
  _Atomic uint64_t next_block;
  atomic_bool has_failed;
};

static rs_status start_threads(struct cpu_threads *workers, const rs_module *module,
                               size_t threads) {
  workers->scratch = rs_new_array(threads, sizeof *workers->scratch);
  if (!workers->scratch)
    return RS_FAIL_HOST_MEMORY();
  for (; workers->count < threads; ++workers->count)
    RS_TRY(rs_host_allocate_scratch(module, &workers->scratch[workers->count]));
  return rs_thread_pool_create(threads, &workers->pool);
}

static void stop_threads(struct cpu_threads *workers) {
  rs_thread_pool_destroy(workers->pool);
  for (size_t i = 0; i < workers->count; ++i)
    free(workers->scratch[i]);
  free(workers->scratch);
}

static void on_fail(struct rs_kernel_hooks *hooks) {
  atomic_store(&((struct running_launch *)hooks)->has_failed, true);
}

static void run_blocks(void *context, size_t thread) {
  struct running_launch *running = context;
  const uint64_t count = rs_plan_block_count(running->launch);
  for (;;) {
    const uint64_t index = atomic_fetch_add_explicit(&running->next_block, 1, memory_order_relaxed);
    if (index >= count)
      return;
    const struct rs_block block = rs_plan_block(running->launch, index);
    running->kernel(running->words, block.x, block.y, block.z, running->scratch[thread],
                    &running->hooks);
  }
}

static rs_status run_launches(const struct cpu_threads *workers, const rs_module *module,
                              const uint64_t *words, size_t first, size_t end) {
  for (size_t i = first; i < end; ++i) {
    const struct rs_format_launch *launch = &module->bundle->launches[i];
    struct running_launch running = {
        .hooks = {.fail = on_fail},
        .launch = launch,
        .kernel = ((const struct rs_host_module *)module)->kernels[launch->kernel],
        .words = words + launch->first_argument,
        .scratch = workers->scratch,
    };
    if (workers->count == 1 || rs_plan_block_count(launch) == 1)
      run_blocks(&running, 0);
    else
      rs_thread_pool_run(workers->pool, run_blocks, &running);
    if (atomic_load(&running.has_failed))
      return RS_FAIL(RS_KERNEL_FAULT, "kernel %s (launch %zu): a value exceeded its bound",
                     rs_bundle_kernel_name(module->bundle, launch->kernel), i);
  }
  return RS_OK;
}

static rs_status fill_tables(rs_module *module, const uint64_t *words) {
  struct cpu_threads workers = {0};
  rs_status status = start_threads(&workers, module, 1);
  if (status == RS_OK)
    status = run_launches(&workers, module, words, 0, module->bundle->target->setup_count);
  stop_threads(&workers);
  return status;
}

static rs_status prepare(rs_execution *execution, const rs_execution_options *options) {
  return start_threads(&((struct cpu_execution *)execution)->workers, execution->module,
                       options->threads ? (size_t)options->threads : 1);
}

static void release(rs_execution *execution) {
  stop_threads(&((struct cpu_execution *)execution)->workers);
}

static rs_status launch(rs_execution *execution) {
  const rs_bundle *bundle = execution->module->bundle;
  return run_launches(&((struct cpu_execution *)execution)->workers, execution->module,
                      execution->words, bundle->target->setup_count, bundle->launch_count);
}

static rs_status time_launches(rs_execution *execution, size_t calls, double *microseconds) {
  const rs_bundle *bundle = execution->module->bundle;
  const struct cpu_threads *workers = &((struct cpu_execution *)execution)->workers;
  const size_t first = bundle->target->setup_count;
  for (size_t call = 0; call < calls; ++call) {
    for (size_t i = first; i < bundle->launch_count; ++i) {
      const double start = rs_host_microseconds();
      RS_TRY(run_launches(workers, execution->module, execution->words, i, i + 1));
      microseconds[i - first] += rs_host_microseconds() - start;
    }
  }
  return RS_OK;
}

const struct rs_backend rs_cpu_backend = {
    .module_bytes = sizeof(struct rs_host_module),
    .execution_bytes = sizeof(struct cpu_execution),
    .load = rs_host_load,
    .fill_tables = fill_tables,
    .unload = rs_host_unload,
    .allocate = rs_host_allocate,
    .free = rs_host_free,
    .upload = rs_host_copy,
    .download = rs_host_copy,
    .prepare = prepare,
    .release = release,
    .launch = launch,
    .time = rs_host_time,
    .time_launches = time_launches,
};
