// The emulator back end: runs a GPU's clusters one by one on the host, and checks every access.
#include "array.h"
#include "host.h"
#include "plan.h"
#include "shadow.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_ACCESS = 16 };

struct buffer {
  struct rs_operand_name name;
  uintptr_t start;
  size_t bytes;
  struct rs_cell *cells;   // NULL if the buffer is read-only
  const uint64_t *written; // a bit for each cell of the finished tables; else NULL
  bool is_visible;
};

enum verdict {
  VERDICT_CLEAN,
  // Unwritten memory was read. If its writer comes later, unordered, the race is the better report.
  VERDICT_SUSPECT,
  VERDICT_FAULT,
};

struct access {
  uintptr_t address;
  uint32_t bytes;
  bool is_write;
  uint32_t thread;
};

struct emulator {
  struct rs_kernel_hooks hooks; // first, so that a hook finds its emulator
  const rs_module *module;
  struct rs_shadow shadow;
  void *scratch;
  struct buffer tables, workspace, shared;
  struct buffer *operands;
  // The global buffers that the launch's arguments point into. It may touch no others.
  struct buffer *visible[RS_FORMAT_MAX_ARGUMENTS];
  size_t visible_count;

  const struct rs_format_launch *launch;
  const struct rs_format_kernel *kernel;
  uint32_t blocks, threads; // of a cluster
  struct rs_block block;    // the cluster's first
  bool is_past_cluster_barrier;
  bool has_waited[1 << RS_THREAD_ID_BITS];
  // The first access to another block's shared memory since the last cluster barrier. If there
  // was none, its `bytes` is 0.
  struct access remote;
  enum verdict verdict;
  _Alignas(WIDEST_ACCESS) char sink[WIDEST_ACCESS]; // takes the accesses that cannot be made
};

struct emulator_module {
  struct rs_host_module host;
  uint64_t *written; // of the tables
};

struct emulator_execution {
  rs_execution base;
  struct emulator emulator;
};

static size_t cell_count(size_t bytes) {
  return bytes / RS_CELL_BYTES + (bytes % RS_CELL_BYTES != 0);
}

// What a message calls the cluster before it gives the first block's place.
static const char *cluster_noun(const struct emulator *emulator) {
  return emulator->blocks == 1 ? "block" : "the cluster at block";
}

// Keeps the first fault of a call as the thread's message.
RS_PRINTF(2) static void report(struct emulator *emulator, const char *format, ...) {
  if (emulator->verdict != VERDICT_CLEAN)
    return;
  char text[RS_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  rs_set_message("kernel %s (launch %u), %s (%u, %u, %u): %s",
                 rs_bundle_kernel_name(emulator->module->bundle, emulator->launch->kernel),
                 emulator->shadow.launch, cluster_noun(emulator), emulator->block.x,
                 emulator->block.y, emulator->block.z, text);
  emulator->verdict = VERDICT_FAULT;
}

static void report_access(struct emulator *emulator, const char *fault, const struct access *access,
                          const struct buffer *buffer, const char *detail) {
  report(emulator, "%s: thread %u %s %u bytes at offset %" PRIdPTR " of %s%s", fault,
         access->thread, access->is_write ? "writes" : "reads", access->bytes,
         (intptr_t)(access->address - buffer->start), buffer->name.text, detail);
}

static void report_unwritten(struct emulator *emulator, const struct access *access,
                             const struct buffer *buffer) {
  if (emulator->verdict != VERDICT_CLEAN)
    return;
  report_access(emulator, "read of unwritten memory", access, buffer, "");
  emulator->verdict = VERDICT_SUSPECT;
}

static void report_race(struct emulator *emulator, const struct access *access,
                        const struct buffer *buffer, const struct rs_earlier_access *earlier) {
  const rs_bundle *bundle = emulator->module->bundle;
  const char *did = earlier->is_write ? "wrote" : "read";
  char detail[RS_MESSAGE_BYTES / 2];
  if (earlier->launch != emulator->shadow.launch) {
    snprintf(detail, sizeof detail,
             ", which kernel %s (launch %u) %s, and this launch does not depend on that one",
             rs_bundle_kernel_name(bundle, bundle->launches[earlier->launch].kernel),
             earlier->launch, did);
  } else if (earlier->cluster != emulator->shadow.cluster_count - 1) {
    const struct rs_block block =
        rs_plan_block(emulator->launch, earlier->cluster * emulator->blocks);
    snprintf(detail, sizeof detail, ", which thread %u of %s (%u, %u, %u) %s", earlier->thread,
             cluster_noun(emulator), block.x, block.y, block.z, did);
  } else {
    snprintf(detail, sizeof detail, ", which thread %u %s, and no barrier orders them",
             earlier->thread, did);
  }
  const char *fault = !access->is_write   ? "read-after-write race"
                      : earlier->is_write ? "write-after-write race"
                                          : "write-after-read race";
  if (emulator->verdict == VERDICT_SUSPECT)
    emulator->verdict = VERDICT_CLEAN;
  report_access(emulator, fault, access, buffer, detail);
}

static uintptr_t distance(const struct buffer *buffer, uintptr_t address) {
  if (address < buffer->start)
    return buffer->start - address;
  const uintptr_t offset = address - buffer->start;
  return offset < buffer->bytes ? 0 : offset - buffer->bytes + 1;
}

// The visible buffer that holds `address`, or else the nearest, or NULL if there is none.
static const struct buffer *find_buffer(const struct emulator *emulator, uintptr_t address) {
  for (size_t i = 0; i < emulator->visible_count; ++i)
    if (address - emulator->visible[i]->start < emulator->visible[i]->bytes)
      return emulator->visible[i];
  const struct buffer *nearest = NULL;
  for (size_t i = 0; i < emulator->visible_count; ++i)
    if (!nearest || distance(emulator->visible[i], address) < distance(nearest, address))
      nearest = emulator->visible[i];
  return nearest;
}

// Whether the access can be made at all.
static bool check_address(struct emulator *emulator, const struct access *access,
                          const struct buffer *buffer) {
  const uintptr_t offset = access->address - buffer->start;
  if (access->thread >= emulator->threads) {
    report_access(emulator, "no such thread", access, buffer, "");
  } else if (access->bytes != 4 && access->bytes != 8 && access->bytes != WIDEST_ACCESS) {
    report_access(emulator, "no such width", access, buffer, "");
  } else if (offset >= buffer->bytes || access->bytes > buffer->bytes - offset) {
    char detail[64];
    snprintf(detail, sizeof detail, ", which has %zu bytes", buffer->bytes);
    report_access(emulator, "access out of range", access, buffer, detail);
  } else if ((access->address & (access->bytes - 1)) != 0) {
    report_access(emulator, "misaligned access", access, buffer, "");
  } else if (access->is_write && !buffer->cells) {
    report_access(emulator, "write to read-only memory", access, buffer, "");
  } else {
    return true;
  }
  return false;
}

static void check_history(struct emulator *emulator, const struct access *access,
                          const struct buffer *buffer) {
  const size_t first = (access->address - buffer->start) / RS_CELL_BYTES;
  const size_t count = access->bytes / RS_CELL_BYTES;
  if (buffer->written) {
    // The access is aligned, so its bits lie in one word.
    if (~(buffer->written[first / 64] >> (first % 64)) & ((1U << count) - 1))
      report_unwritten(emulator, access, buffer);
  } else if (buffer->cells) {
    struct rs_shadow *shadow = &emulator->shadow;
    struct rs_cell *cells = buffer->cells + first;
    struct rs_earlier_access earlier;
    const enum rs_finding finding =
        access->is_write ? rs_shadow_write(shadow, cells, count, access->thread, &earlier)
                         : rs_shadow_read(shadow, cells, count, access->thread, &earlier);
    if (finding == RS_FOUND_UNWRITTEN)
      report_unwritten(emulator, access, buffer);
    else if (finding == RS_FOUND_RACE)
      report_race(emulator, access, buffer, &earlier);
  }
}

// A block's shared memory exists only while the block runs, which only cluster barriers ensure.
static void check_owner(struct emulator *emulator, const struct access *access) {
  const size_t part_bytes = emulator->kernel->shared_bytes;
  const size_t own = access->thread / emulator->kernel->threads * part_bytes;
  const size_t offset = access->address - emulator->shared.start;
  if (offset >= own && offset + access->bytes <= own + part_bytes)
    return;
  if (!emulator->is_past_cluster_barrier)
    report_access(emulator, "access to a block that may not have started", access,
                  &emulator->shared, ", before the first cluster barrier");
  else if (emulator->remote.bytes == 0)
    emulator->remote = *access;
}

// Until a thread has waited, the launch before this one may still run. Before a launch without
// dependencies, that is any work of the caller's.
static void check_early(struct emulator *emulator, const struct access *access,
                        const struct buffer *buffer) {
  bool is_in_flight = access->is_write || emulator->launch->dependency_count == 0;
  const size_t first = (access->address - buffer->start) / RS_CELL_BYTES;
  for (size_t i = 0; buffer->cells && i < access->bytes / RS_CELL_BYTES; ++i)
    is_in_flight |= rs_shadow_is_in_flight(&emulator->shadow, &buffer->cells[first + i]);
  if (is_in_flight)
    report_access(emulator, "access before the wait", access, buffer, "");
}

static void *on_access(struct rs_kernel_hooks *hooks, void *address, uint32_t bytes, uint32_t kind,
                       uint32_t thread) {
  struct emulator *emulator = (struct emulator *)hooks;
  if (kind == RS_ACCESS_WAIT) {
    emulator->has_waited[thread % sizeof emulator->has_waited] = true;
    return address;
  }
  const struct access access = {(uintptr_t)address, bytes, kind & RS_ACCESS_WRITE, thread};
  const struct buffer *buffer =
      kind & RS_ACCESS_SHARED ? &emulator->shared : find_buffer(emulator, access.address);
  if (!buffer) {
    report(emulator, "access out of range: thread %u uses global memory, and was given none",
           thread);
    return emulator->sink;
  }
  if (!check_address(emulator, &access, buffer))
    return emulator->sink;
  if (emulator->blocks > 1 && buffer == &emulator->shared)
    check_owner(emulator, &access);
  if (!emulator->has_waited[thread] && buffer != &emulator->shared && buffer != &emulator->tables)
    check_early(emulator, &access, buffer);
  check_history(emulator, &access, buffer);
  return address;
}

static void on_barrier(struct rs_kernel_hooks *hooks, uint32_t scope) {
  struct emulator *emulator = (struct emulator *)hooks;
  rs_shadow_barrier(&emulator->shadow, scope);
  if (scope == RS_BARRIER_CLUSTER) {
    emulator->is_past_cluster_barrier = true;
    emulator->remote.bytes = 0;
  }
}

static void on_fail(struct rs_kernel_hooks *hooks) {
  report((struct emulator *)hooks, "a value exceeded its bound");
}

static rs_status make_writable(struct buffer *buffer) {
  buffer->cells = rs_new_array(cell_count(buffer->bytes), sizeof *buffer->cells);
  return buffer->cells ? RS_OK : RS_FAIL_HOST_MEMORY();
}

static void forget_history(struct buffer *buffer) {
  memset(buffer->cells, 0, cell_count(buffer->bytes) * sizeof *buffer->cells);
}

static size_t cluster_shared_bytes(const struct rs_format_kernel *kernel) {
  return (size_t)rs_plan_cluster_blocks(kernel) * kernel->shared_bytes;
}

// Starts from zeroed memory, and leaves every global buffer read-only.
static rs_status open_emulator(struct emulator *emulator, const rs_module *module) {
  const rs_bundle *bundle = module->bundle;
  emulator->hooks = (struct rs_kernel_hooks){on_access, on_barrier, on_fail};
  emulator->module = module;
  RS_TRY(rs_shadow_prepare(&emulator->shadow, bundle));
  RS_TRY(rs_host_allocate_scratch(module, &emulator->scratch));

  emulator->operands = rs_new_array(bundle->operand_count, sizeof *emulator->operands);
  if (!emulator->operands)
    return RS_FAIL_HOST_MEMORY();
  for (size_t i = 0; i < bundle->operand_count; ++i)
    emulator->operands[i] = (struct buffer){.name = rs_plan_operand_name(bundle, i),
                                            .bytes = bundle->operands[i].bytes};
  emulator->tables = (struct buffer){.name = {"the tables"},
                                     .start = (uintptr_t)module->tables,
                                     .bytes = bundle->target->table_bytes};
  emulator->workspace =
      (struct buffer){.name = {"the workspace"}, .bytes = bundle->target->workspace_bytes};
  emulator->shared =
      (struct buffer){.name = {"shared memory"}, .start = (uintptr_t)emulator->scratch};
  for (size_t i = 0; i < bundle->kernel_count; ++i)
    if (cluster_shared_bytes(&bundle->kernels[i]) > emulator->shared.bytes)
      emulator->shared.bytes = cluster_shared_bytes(&bundle->kernels[i]);
  return make_writable(&emulator->shared);
}

static void close_emulator(struct emulator *emulator) {
  for (size_t i = 0; emulator->operands && i < emulator->module->bundle->operand_count; ++i)
    free(emulator->operands[i].cells);
  free(emulator->operands);
  free(emulator->tables.cells);
  free(emulator->workspace.cells);
  free(emulator->shared.cells);
  free(emulator->scratch);
  rs_shadow_release(&emulator->shadow);
}

static void find_visible_buffers(struct emulator *emulator) {
  while (emulator->visible_count != 0)
    emulator->visible[--emulator->visible_count]->is_visible = false;
  for (size_t i = 0; i < emulator->launch->argument_count; ++i) {
    const struct rs_format_argument *argument =
        &emulator->module->bundle->arguments[emulator->launch->first_argument + i];
    if (argument->kind == RS_ARGUMENT_NUMBER)
      continue;
    struct buffer *buffer = argument->kind == RS_ARGUMENT_TABLES ? &emulator->tables
                            : argument->kind == RS_ARGUMENT_WORKSPACE
                                ? &emulator->workspace
                                : &emulator->operands[argument->index];
    if (!buffer->is_visible)
      emulator->visible[emulator->visible_count++] = buffer;
    buffer->is_visible = true;
  }
}

static rs_status run_launch(struct emulator *emulator, const uint64_t *words, uint32_t index) {
  const rs_bundle *bundle = emulator->module->bundle;
  const struct rs_format_launch *launch = &bundle->launches[index];
  const rs_host_kernel kernel =
      ((const struct rs_host_module *)emulator->module)->kernels[launch->kernel];
  emulator->launch = launch;
  emulator->kernel = &bundle->kernels[launch->kernel];
  emulator->blocks = rs_plan_cluster_blocks(emulator->kernel);
  emulator->threads = emulator->blocks * emulator->kernel->threads;
  emulator->shared.bytes = cluster_shared_bytes(emulator->kernel);
  find_visible_buffers(emulator);
  rs_shadow_begin_launch(&emulator->shadow, index);

  for (uint64_t i = 0; i < rs_plan_block_count(launch); i += emulator->blocks) {
    const struct rs_block block = emulator->block = rs_plan_block(launch, i);
    forget_history(&emulator->shared);
    emulator->is_past_cluster_barrier = false;
    emulator->remote.bytes = 0;
    memset(emulator->has_waited, !(emulator->kernel->flags & RS_KERNEL_WAITS), emulator->threads);
    rs_shadow_begin_cluster(&emulator->shadow);
    kernel(words + launch->first_argument, block.x, block.y, block.z, emulator->scratch,
           &emulator->hooks);
    if (emulator->remote.bytes != 0)
      report_access(emulator, "access to a block that may have exited", &emulator->remote,
                    &emulator->shared, ", after the last cluster barrier");
    if (emulator->shadow.is_exhausted)
      return RS_FAIL(RS_OUT_OF_MEMORY, "the call is too large for the emulator to keep track of");
    if (emulator->verdict == VERDICT_FAULT)
      return RS_KERNEL_FAULT;
  }
  return RS_OK;
}

// Adds each launch's time to `microseconds`, unless that is NULL.
static rs_status run_launches(struct emulator *emulator, const uint64_t *words, size_t first,
                              size_t end, double *microseconds) {
  emulator->verdict = VERDICT_CLEAN;
  rs_shadow_begin_call(&emulator->shadow);
  for (size_t i = first; i < end; ++i) {
    const double start = rs_host_microseconds();
    RS_TRY(run_launch(emulator, words, (uint32_t)i));
    if (microseconds)
      microseconds[i - first] += rs_host_microseconds() - start;
  }
  return emulator->verdict == VERDICT_CLEAN ? RS_OK : RS_KERNEL_FAULT;
}

static rs_status run_setup(struct emulator *emulator, rs_module *module, const uint64_t *words) {
  RS_TRY(open_emulator(emulator, module));
  RS_TRY(make_writable(&emulator->tables));
  for (size_t i = 0; i < module->bundle->constant_bytes / RS_CELL_BYTES; ++i)
    emulator->tables.cells[i].write = RS_TICK_BEFORE_CALL;
  RS_TRY(run_launches(emulator, words, 0, module->bundle->target->setup_count, NULL));

  const size_t count = cell_count(emulator->tables.bytes);
  uint64_t *written = rs_new_array(count / 64 + 1, sizeof *written);
  if (!written)
    return RS_FAIL_HOST_MEMORY();
  for (size_t i = 0; i < count; ++i)
    written[i / 64] |= (uint64_t)(emulator->tables.cells[i].write != 0) << (i % 64);
  ((struct emulator_module *)module)->written = written;
  return RS_OK;
}

static rs_status fill_tables(rs_module *module, const uint64_t *words) {
  struct emulator emulator = {0};
  const rs_status status = run_setup(&emulator, module, words);
  close_emulator(&emulator);
  return status;
}

static void unload(rs_module *module) {
  free(((struct emulator_module *)module)->written);
  rs_host_unload(module);
}

static rs_status prepare(rs_execution *execution, const rs_execution_options *options) {
  (void)options;
  struct emulator *emulator = &((struct emulator_execution *)execution)->emulator;
  const rs_bundle *bundle = execution->module->bundle;
  RS_TRY(open_emulator(emulator, execution->module));
  emulator->tables.written = ((const struct emulator_module *)execution->module)->written;
  emulator->workspace.start = (uintptr_t)execution->workspace;
  for (size_t i = bundle->input_count; i < bundle->operand_count; ++i)
    RS_TRY(make_writable(&emulator->operands[i]));
  return make_writable(&emulator->workspace);
}

static void release(rs_execution *execution) {
  close_emulator(&((struct emulator_execution *)execution)->emulator);
}

static rs_status check_wholly_written(const struct buffer *output) {
  for (size_t i = 0; i < cell_count(output->bytes); ++i)
    if (output->cells[i].write == 0)
      return RS_FAIL(RS_KERNEL_FAULT, "%s is not wholly written: no kernel wrote at offset %zu",
                     output->name.text, i * RS_CELL_BYTES);
  return RS_OK;
}

static rs_status run_call(rs_execution *execution, double *microseconds) {
  struct emulator *emulator = &((struct emulator_execution *)execution)->emulator;
  const rs_bundle *bundle = execution->module->bundle;
  for (size_t i = 0; i < bundle->operand_count; ++i)
    emulator->operands[i].start = (uintptr_t)execution->operands[i];
  for (size_t i = bundle->input_count; i < bundle->operand_count; ++i)
    forget_history(&emulator->operands[i]);
  forget_history(&emulator->workspace);

  RS_TRY(run_launches(emulator, execution->words, bundle->target->setup_count, bundle->launch_count,
                      microseconds));
  for (size_t i = bundle->input_count; i < bundle->operand_count; ++i)
    RS_TRY(check_wholly_written(&emulator->operands[i]));
  return RS_OK;
}

static rs_status launch(rs_execution *execution) { return run_call(execution, NULL); }

static rs_status time_launches(rs_execution *execution, size_t calls, double *microseconds) {
  for (size_t i = 0; i < calls; ++i)
    RS_TRY(run_call(execution, microseconds));
  return RS_OK;
}

const struct rs_backend rs_emulator_backend = {
    .module_bytes = sizeof(struct emulator_module),
    .execution_bytes = sizeof(struct emulator_execution),
    .load = rs_host_load,
    .fill_tables = fill_tables,
    .unload = unload,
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
