// A queue of requests. Each request takes the next channel in turn. A channel has its own buffers
// and CUDA stream, so one request's copies overlap another's kernels, and results keep their order.
#include "array.h"
#include "backend.h"
#include "dispatcher.h"
#include "residues.h"

#include <unistd.h>

// One request each for the copy in, the kernels and the copy out, and one being staged meanwhile.
enum { DEFAULT_STREAMS = 4 };
// These only catch a mistaken argument before it takes all of the memory.
enum { MAX_STREAMS = 64, MAX_MODULES = 1024 };
// Waking a thread takes about as long as copying this much.
enum { BYTES_PER_THREAD = 256 * 1024 };

// The arrays have an entry for each of the bundle's operands.
struct channel {
  rs_execution *execution;
  // Used on a GPU. The module's first channel owns the staging ring and the shared inputs.
  struct rs_dispatch dispatch;
  void **resident; // in the module's memory
  void **staged;   // for an output, where the host finds it: pinned memory, or `resident`
  void **given;    // the caller's array, unless the GPU writes to it directly
};

struct rs_queue {
  const rs_bundle *bundle;
  pid_t process;
  size_t module_count;
  size_t private_count;             // the inputs that each request brings
  struct rs_dispatcher *dispatcher; // on a GPU
  struct rs_copy_pool *pool;        // on a GPU, the dispatcher owns it
  struct rs_span *spans;            // room for one of each operand
  size_t oldest, waiting_count;
  size_t channel_count;
  struct channel channels[]; // channel i is on module i % module_count
};

static bool is_shared(const rs_queue *queue, size_t operand) {
  return operand >= queue->private_count && operand < queue->bundle->input_count;
}

static rs_status check_options(const rs_module *const *modules, size_t module_count,
                               const rs_queue_options *options) {
  if (module_count == 0 || module_count > MAX_MODULES)
    return RS_FAIL(RS_INVALID_ARGUMENT, "a queue needs from 1 to %d modules, not %zu", MAX_MODULES,
                   module_count);
  for (size_t i = 0; i < module_count; ++i)
    if (!modules[i] || modules[i]->bundle != modules[0]->bundle)
      return RS_FAIL(RS_INVALID_ARGUMENT, "a queue's modules must all be made from one bundle");
  if (options->size < sizeof *options)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the options' size must be sizeof(rs_queue_options)");
  if (options->streams < 0 || options->streams > MAX_STREAMS)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the number of streams must be from 1 to %d, not %d",
                   MAX_STREAMS, options->streams);
  const rs_bundle *bundle = modules[0]->bundle;
  if (options->shared_count > bundle->input_count)
    return RS_FAIL(RS_INVALID_ARGUMENT, "%zu inputs are shared, but the bundle has only %zu",
                   options->shared_count, bundle->input_count);
  for (size_t i = 0; i < options->shared_count; ++i) {
    const size_t index = bundle->input_count - options->shared_count + i;
    const void *input = options->shared ? options->shared[i] : NULL;
    RS_TRY(rs_operand_check_address(bundle, index, input, bundle->operands[index].word_bytes));
    RS_TRY(rs_residues_check(&bundle->operands[index], index, input));
  }
  return RS_OK;
}

// The dispatcher calls this once the copies from the staging ring have been started.
static rs_status launch_on_gpu(void *context) {
  const struct channel *channel = context;
  rs_execution *execution = channel->execution;
  const rs_bundle *bundle = execution->module->bundle;
  const struct rs_async_copies *copies = execution->module->backend->copies;
  RS_TRY(rs_execution_launch(execution, channel->resident, bundle->operand_count));
  for (size_t i = bundle->input_count; i < bundle->operand_count; ++i) {
    const bool is_direct = copies->is_pinned(execution->module, channel->given[i]);
    RS_TRY(copies->start_download(execution, is_direct ? channel->given[i] : channel->staged[i],
                                  channel->resident[i], bundle->operands[i].bytes));
    if (is_direct)
      channel->given[i] = NULL;
  }
  return RS_OK;
}

// Starts from zeroed memory. close_channel follows even if it fails.
static rs_status open_channel(rs_queue *queue, size_t index, const rs_module *module,
                              const rs_queue_options *options) {
  const rs_bundle *bundle = queue->bundle;
  struct channel *channel = &queue->channels[index];
  channel->resident = rs_new_array(3 * bundle->operand_count, sizeof *channel->resident);
  if (!channel->resident)
    return RS_FAIL_HOST_MEMORY();
  channel->staged = channel->resident + bundle->operand_count;
  channel->given = channel->staged + bundle->operand_count;
  // A channel's operands never move, so a graph takes the least of the host's time.
  const rs_execution_options settings = {
      .size = sizeof settings, .threads = options->threads, .replay = RS_REPLAY_GRAPH};
  RS_TRY(rs_execution_create(module, &settings, &channel->execution));
  struct rs_upload *upload = &channel->dispatch.upload;
  *upload = (struct rs_upload){.execution = channel->execution,
                               .hosts = channel->given,
                               .resident = channel->resident,
                               .borrows = options->borrows_inputs != 0};
  channel->dispatch.launch = launch_on_gpu;
  channel->dispatch.context = channel;
  if (index >= queue->module_count)
    upload->ring = queue->channels[index - queue->module_count].dispatch.upload.ring;
  else if (module->backend->copies)
    RS_TRY(rs_staging_ring_create(module, queue->private_count, &upload->ring));

  for (size_t i = 0; i < bundle->operand_count; ++i) {
    const size_t bytes = bundle->operands[i].bytes;
    if (is_shared(queue, i) && index >= queue->module_count) {
      channel->resident[i] = queue->channels[index - queue->module_count].resident[i];
      continue;
    }
    RS_TRY(rs_module_allocate(module, bytes, &channel->resident[i]));
    if (is_shared(queue, i))
      RS_TRY(rs_module_upload(module, channel->resident[i],
                              options->shared[i - queue->private_count], bytes));
    else if (!module->backend->copies)
      channel->staged[i] = channel->resident[i];
    else if (i >= bundle->input_count)
      RS_TRY(rs_module_allocate_pinned(module, bytes, &channel->staged[i]));
  }
  return RS_OK;
}

static void close_channel(const rs_queue *queue, size_t index) {
  const struct channel *channel = &queue->channels[index];
  if (channel->execution) {
    const rs_module *module = channel->execution->module;
    rs_execution_destroy(channel->execution); // waits for the stream
    if (index < queue->module_count)
      rs_staging_ring_destroy(channel->dispatch.upload.ring);
    for (size_t i = 0; i < queue->bundle->operand_count; ++i) {
      if (module->backend->copies)
        rs_module_free_pinned(module, channel->staged[i]);
      if (!is_shared(queue, i) || index < queue->module_count)
        rs_module_free(module, channel->resident[i]);
    }
  }
  free(channel->resident);
}

static rs_status start_threads(rs_queue *queue, const rs_queue_options *options) {
  size_t bytes = 0;
  for (size_t i = 0; i < queue->bundle->operand_count; ++i)
    bytes += is_shared(queue, i) ? 0 : queue->bundle->operands[i].bytes;
  const size_t useful = bytes / BYTES_PER_THREAD + 1;
  const size_t allowed = options->threads ? (size_t)options->threads : 1;
  const size_t threads = useful < allowed ? useful : allowed;
  if (!queue->channels->execution->module->backend->copies)
    return rs_copy_pool_create(queue->bundle, threads, NULL, &queue->pool);
  RS_TRY(rs_dispatcher_create(queue->bundle, queue->channel_count, threads, &queue->dispatcher));
  queue->pool = rs_dispatcher_copy_pool(queue->dispatcher);
  return RS_OK;
}

rs_status rs_queue_create(const rs_module *const *modules, size_t module_count,
                          const rs_queue_options *options, rs_queue **out_queue) {
  static const rs_queue_options defaults = {.size = sizeof defaults};
  RS_REQUIRE(out_queue);
  *out_queue = NULL;
  RS_REQUIRE(modules);
  if (!options)
    options = &defaults;
  RS_TRY(check_options(modules, module_count, options));

  const size_t streams = options->streams ? (size_t)options->streams : DEFAULT_STREAMS;
  const size_t channel_count = module_count * (modules[0]->backend->copies ? streams : 1);
  rs_queue *queue = calloc(1, sizeof *queue + channel_count * sizeof *queue->channels);
  if (!queue)
    return RS_FAIL_HOST_MEMORY();
  queue->bundle = modules[0]->bundle;
  queue->process = getpid();
  queue->module_count = module_count;
  queue->private_count = queue->bundle->input_count - options->shared_count;
  queue->channel_count = channel_count;
  queue->spans = rs_new_array(queue->bundle->operand_count, sizeof *queue->spans);
  rs_status status = queue->spans ? RS_OK : RS_FAIL_HOST_MEMORY();
  for (size_t i = 0; status == RS_OK && i < channel_count; ++i)
    status = open_channel(queue, i, modules[i % module_count], options);
  if (status == RS_OK)
    status = start_threads(queue, options);
  if (status == RS_OK)
    *out_queue = queue;
  else
    rs_queue_destroy(queue);
  return status;
}

void rs_queue_destroy(rs_queue *queue) {
  if (!queue)
    return;
  if (queue->dispatcher)
    rs_dispatcher_destroy(queue->dispatcher);
  else
    rs_copy_pool_destroy(queue->pool);
  for (size_t i = queue->channel_count; i-- > 0;) // the first channels own what the others share
    close_channel(queue, i);
  free(queue->spans);
  free(queue);
}

size_t rs_queue_capacity(const rs_queue *queue) { return queue->channel_count; }

// Neither the driver nor the dispatcher's thread survives a fork.
static rs_status check_process(const rs_queue *queue) {
  if (queue->dispatcher && queue->process != getpid())
    return RS_FAIL(RS_DEVICE_ERROR, "a forked process cannot use its parent's queue on a GPU");
  return RS_OK;
}

static struct rs_span whole(const rs_queue *queue, size_t operand, void *to, const void *from) {
  return (struct rs_span){
      .operand = operand, .from = from, .end = queue->bundle->operands[operand].bytes, .to = to};
}

static rs_status run_on_host(const rs_queue *queue, const struct channel *channel) {
  for (size_t i = 0; i < queue->private_count; ++i)
    queue->spans[i] = whole(queue, i, channel->resident[i], channel->given[i]);
  RS_TRY(rs_copy_pool_transfer(queue->pool, queue->spans, queue->private_count));
  return rs_execution_launch(channel->execution, channel->resident, queue->bundle->operand_count);
}

static rs_status start_on_gpu(const rs_queue *queue, struct channel *channel) {
  rs_dispatcher_add(queue->dispatcher, &channel->dispatch);
  return channel->dispatch.upload.borrows
             ? RS_OK
             : rs_dispatcher_await(queue->dispatcher, &channel->dispatch, RS_STAGE_READ);
}

rs_status rs_queue_submit(rs_queue *queue, void *const *operands, size_t count) {
  RS_REQUIRE(queue);
  RS_REQUIRE(operands);
  RS_TRY(check_process(queue));
  const rs_bundle *bundle = queue->bundle;
  const size_t shared_count = bundle->input_count - queue->private_count;
  if (count != bundle->operand_count - shared_count)
    return RS_FAIL(RS_INVALID_ARGUMENT, "expected %zu operands (%zu in, %zu out), but got %zu",
                   bundle->operand_count - shared_count, queue->private_count,
                   rs_bundle_output_count(bundle), count);
  if (queue->waiting_count == queue->channel_count)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the queue is full: collect one of its %zu requests first",
                   queue->channel_count);

  struct channel *channel =
      &queue->channels[(queue->oldest + queue->waiting_count) % queue->channel_count];
  for (size_t i = 0; i < count; ++i) {
    const size_t index = i < queue->private_count ? i : i + shared_count;
    RS_TRY(
        rs_operand_check_address(bundle, index, operands[i], bundle->operands[index].word_bytes));
    channel->given[index] = operands[i];
  }
  const rs_status status =
      queue->dispatcher ? start_on_gpu(queue, channel) : run_on_host(queue, channel);
  if (status == RS_OK)
    ++queue->waiting_count;
  else
    rs_execution_wait(channel->execution); // copies that did start still use the buffers
  return status;
}

static rs_status copy_outputs(const rs_queue *queue, const struct channel *channel) {
  size_t count = 0;
  for (size_t i = queue->bundle->input_count; i < queue->bundle->operand_count; ++i)
    if (channel->given[i])
      queue->spans[count++] = whole(queue, i, channel->given[i], channel->staged[i]);
  return rs_copy_pool_transfer(queue->pool, queue->spans, count);
}

rs_status rs_queue_collect(rs_queue *queue) {
  RS_REQUIRE(queue);
  RS_TRY(check_process(queue));
  if (queue->waiting_count == 0)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the queue is empty");
  const struct channel *channel = &queue->channels[queue->oldest];
  queue->oldest = (queue->oldest + 1) % queue->channel_count;
  --queue->waiting_count;
  const rs_status launched =
      queue->dispatcher ? rs_dispatcher_await(queue->dispatcher, &channel->dispatch, RS_STAGE_ENDED)
                        : RS_OK;
  RS_TRY(rs_execution_wait(channel->execution));
  RS_TRY(launched);
  return copy_outputs(queue, channel);
}
