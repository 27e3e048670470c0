// Replays a plan on a GPU, launch by launch or as a graph. A kernel's code states the size of its
// clusters (.reqnctapercluster), so its launches and nodes need no attribute for that.
#include "array.h"
#include "cuda_backend.h"
#include "plan.h"

#include <string.h>

// Launched directly, one call can overlap the next. A graph runs independent kernels side by side,
// and takes the host no longer than a single launch does. At a few microseconds a launch, this many
// take the host about as long as a small multiplication takes the GPU.
enum { MAX_DIRECT_LAUNCHES = 16 };
// The GPU runs about this many threads while the host makes one launch.
enum { THREADS_PER_HOST_LAUNCH = 50000 };

static bool is_faster_directly(const rs_bundle *bundle) {
  const size_t count = bundle->launch_count - bundle->target->setup_count;
  double threads = 0;
  for (size_t i = bundle->target->setup_count; i < bundle->launch_count; ++i)
    threads += (double)rs_plan_block_count(&bundle->launches[i]) *
               bundle->kernels[bundle->launches[i].kernel].threads;
  return count <= MAX_DIRECT_LAUNCHES && rs_plan_is_chain(bundle) &&
         threads >= ((double)count - 1) * THREADS_PER_HOST_LAUNCH;
}

rs_status rs_cuda_start_kernel(const rs_module *module, size_t index, const uint64_t *words,
                               rs_cu_stream stream, bool may_overlap) {
  const struct rs_format_launch *launch = &module->bundle->launches[index];
  const struct rs_format_kernel *kernel = &module->bundle->kernels[launch->kernel];
  const struct rs_cuda_module *loaded = (const struct rs_cuda_module *)module;
  const rs_cu_function function = loaded->functions[launch->kernel];
  void *parameter = (void *)(words + launch->first_argument); // the driver only reads it
  rs_cu_result result;
  if (may_overlap && (kernel->flags & RS_KERNEL_WAITS) && rs_cuda.launch_with_attributes) {
    rs_cu_launch_attribute overlap = {
        .id = RS_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, .value = {1}};
    const rs_cu_launch_config config = {
        .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .block = {kernel->threads, 1, 1},
        .shared_bytes = loaded->early_shared_bytes[index],
        .stream = stream,
        .attributes = &overlap,
        .attribute_count = 1,
    };
    result = rs_cuda.launch_with_attributes(&config, function, &parameter, NULL);
  } else {
    result = rs_cuda.launch(function, launch->grid[0], launch->grid[1], launch->grid[2],
                            kernel->threads, 1, 1, kernel->shared_bytes, stream, &parameter, NULL);
  }
  if (result == RS_CUDA_SUCCESS)
    return RS_OK;
  const rs_status status = rs_cuda_fail(result, "launch");
  return RS_FAIL(status, "kernel %s: %s", rs_bundle_kernel_name(module->bundle, launch->kernel),
                 rs_error_message());
}

// Gives 0 unless the caller is capturing the execution's stream into a graph of the caller's own.
static rs_status find_capture(const struct rs_cuda_execution *execution, uint64_t *out_id) {
  *out_id = 0;
  if (execution->owns_stream)
    return RS_OK;
  return rs_private_capture_id(rs_cuda_context_of(execution->base.module), execution->stream,
                               out_id);
}

// These two surround whatever goes on the stream without being captured.
static rs_status begin_work(struct rs_cuda_execution *execution) {
  execution->has_used_stream = true;
  if (!execution->latest_call)
    return RS_OK;
  return rs_private_stream_follow(rs_cuda_context_of(execution->base.module), execution->stream,
                                  execution->latest_call);
}

static rs_status end_work(const struct rs_cuda_execution *execution) {
  if (!execution->latest_call)
    return RS_OK;
  return rs_private_event_record(rs_cuda_context_of(execution->base.module), execution->latest_call,
                                 execution->stream);
}

// The node points at `out_parameter`. The driver copies the words when it is given the node.
static rs_cu_kernel_node describe_node(const rs_execution *execution, size_t index, bool is_spread,
                                       void **out_parameter) {
  const rs_module *module = execution->module;
  const struct rs_cuda_module *loaded = (const struct rs_cuda_module *)module;
  const struct rs_format_launch *launch = &module->bundle->launches[index];
  const struct rs_format_kernel *kernel = &module->bundle->kernels[launch->kernel];
  *out_parameter = execution->words + launch->first_argument;
  return (rs_cu_kernel_node){
      .function = loaded->functions[launch->kernel],
      .grid = {launch->grid[0], launch->grid[1], launch->grid[2]},
      .block = {kernel->threads, 1, 1},
      .shared_bytes = is_spread ? loaded->early_shared_bytes[index] : kernel->shared_bytes,
      .parameters = out_parameter,
  };
}

// `parents` is room for a node for each launch.
static rs_status add_node(struct rs_cuda_execution *execution, size_t index, bool may_overlap,
                          rs_cu_node *parents) {
  const rs_bundle *bundle = execution->base.module->bundle;
  const struct rs_format_launch *launch = &bundle->launches[index];
  size_t parent_count = 0;
  for (size_t i = 0; i < launch->dependency_count; ++i) {
    const uint32_t parent = bundle->dependencies[launch->first_dependency + i];
    if (!rs_plan_depends_on(bundle, launch, i, parent)) // the driver refuses an edge twice
      parents[parent_count++] = execution->nodes[parent];
  }
  const bool overlaps =
      may_overlap && parent_count == 1 && (bundle->kernels[launch->kernel].flags & RS_KERNEL_WAITS);
  const size_t plain_count = overlaps ? 0 : parent_count;

  void *parameter;
  const rs_cu_kernel_node description = describe_node(&execution->base, index, true, &parameter);
  rs_cu_node *node = &execution->nodes[index];
  RS_CUDA_TRY(rs_cuda.graph_add_kernel(node, execution->graph, plain_count ? parents : NULL,
                                       plain_count, &description),
              "add a kernel to the graph");
  const rs_cu_edge early = {.from_port = RS_CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                            .type = RS_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
  if (overlaps &&
      rs_cuda.graph_add_edges(execution->graph, parents, node, &early, 1) != RS_CUDA_SUCCESS)
    RS_CUDA_TRY(rs_cuda.graph_add_edges(execution->graph, parents, node, NULL, 1),
                "add an edge to the graph");
  return RS_OK;
}

// The nodes start with words that are all zero, and get their real ones when operands are bound.
static rs_status build_graph(struct rs_cuda_execution *execution) {
  const rs_bundle *bundle = execution->base.module->bundle;
  RS_CUDA_TRY(rs_cuda.graph_create(&execution->graph, 0), "make a graph");
  execution->bound_words = rs_new_array(bundle->argument_count, sizeof *execution->bound_words);
  execution->nodes = rs_new_array(bundle->launch_count, sizeof(rs_cu_node));
  rs_cu_node *parents = rs_new_array(bundle->launch_count, sizeof(rs_cu_node));
  rs_status status =
      execution->bound_words && execution->nodes && parents ? RS_OK : RS_FAIL_HOST_MEMORY();
  // A graph with both early edges and branches takes up to a third longer once the process has
  // loaded other kernels.
  const bool may_overlap = rs_cuda.graph_add_edges && rs_plan_is_chain(bundle);
  for (size_t i = bundle->target->setup_count; status == RS_OK && i < bundle->launch_count; ++i)
    status = add_node(execution, i, may_overlap, parents);
  free(parents);
  RS_TRY(status);
  RS_CUDA_TRY(rs_cuda.graph_instantiate(&execution->instance, execution->graph, 0),
              "instantiate the graph");
  uint64_t capture;
  RS_TRY(find_capture(execution, &capture));
  if (capture)
    return RS_OK;
  RS_TRY(begin_work(execution));
  RS_CUDA_TRY(rs_cuda.instance_upload(execution->instance, execution->stream), "upload the graph");
  return end_work(execution);
}

rs_status rs_cuda_prepare(rs_execution *base, const rs_execution_options *options) {
  struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  const rs_cu_context context = rs_cuda_context_of(base->module);
  RS_CUDA_ENTER(context);
  execution->stream = options->stream;
  if (!execution->stream) {
    RS_TRY(rs_private_stream_create(context, &execution->stream));
    execution->owns_stream = true;
  }
  if (execution->stream == RS_CU_STREAM_PER_THREAD)
    RS_TRY(rs_private_event_create(context, &execution->latest_call));
  RS_CUDA_TRY(rs_cuda.event_create(&execution->start, RS_CU_EVENT_DEFAULT), "make an event");
  RS_CUDA_TRY(rs_cuda.event_create(&execution->end, RS_CU_EVENT_DEFAULT), "make an event");
  const bool is_direct = options->replay == RS_REPLAY_AUTO
                             ? is_faster_directly(base->module->bundle)
                             : options->replay == RS_REPLAY_DIRECT;
  return is_direct ? RS_OK : build_graph(execution);
}

rs_status rs_cuda_wait(rs_execution *base) {
  const struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  RS_CUDA_ENTER(rs_cuda_context_of(base->module));
  const rs_cu_result result = execution->latest_call ? rs_cuda.event_wait(execution->latest_call)
                                                     : rs_cuda.stream_wait(execution->stream);
  return rs_cuda_check(result, "finish the call on the GPU");
}

void rs_cuda_release(rs_execution *base) {
  struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  free(execution->nodes);
  free(execution->bound_words);
  RS_CUDA_SCOPE(rs_cuda_context_of(base->module));
  if (scope.status != RS_OK)
    return;
  // Calls in flight still use the workspace. Waiting for a stream would break its capture, so that
  // case is left to the driver, which waits for the GPU when it frees the workspace.
  uint64_t capture;
  if ((execution->owns_stream || execution->has_used_stream) &&
      find_capture(execution, &capture) == RS_OK && !capture)
    rs_cuda_wait(base);
  if (execution->instance)
    rs_cuda.instance_destroy(execution->instance);
  if (execution->graph)
    rs_cuda.graph_destroy(execution->graph);
  if (execution->latest_call)
    rs_cuda.event_destroy(execution->latest_call);
  if (execution->end)
    rs_cuda.event_destroy(execution->end);
  if (execution->start)
    rs_cuda.event_destroy(execution->start);
  if (execution->owns_stream)
    rs_cuda.stream_destroy(execution->stream);
}

static rs_status update_nodes(struct rs_cuda_execution *execution) {
  const rs_bundle *bundle = execution->base.module->bundle;
  const uint64_t *words = execution->base.words;
  const bool was_current = execution->is_current;
  execution->is_current = false;
  for (size_t i = bundle->target->setup_count; i < bundle->launch_count; ++i) {
    const size_t first = bundle->launches[i].first_argument;
    const size_t bytes = bundle->launches[i].argument_count * sizeof *words;
    if (was_current && memcmp(execution->bound_words + first, words + first, bytes) == 0)
      continue;
    void *parameter;
    const rs_cu_kernel_node description = describe_node(&execution->base, i, true, &parameter);
    RS_CUDA_TRY(rs_cuda.instance_set_kernel(execution->instance, execution->nodes[i], &description),
                "give the graph its operands");
  }
  memcpy(execution->bound_words, words, bundle->argument_count * sizeof *words);
  execution->is_current = true;
  return RS_OK;
}

rs_status rs_cuda_rebind(rs_execution *base) {
  struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  if (!execution->instance)
    return RS_OK;
  RS_CUDA_ENTER(rs_cuda_context_of(base->module));
  return update_nodes(execution);
}

static rs_status start_kernels(const struct rs_cuda_execution *execution, bool may_overlap) {
  const rs_module *module = execution->base.module;
  for (size_t i = module->bundle->target->setup_count; i < module->bundle->launch_count; ++i)
    RS_TRY(rs_cuda_start_kernel(module, i, execution->base.words, execution->stream, may_overlap));
  return RS_OK;
}

static rs_status start_call(const struct rs_cuda_execution *execution) {
  if (!execution->instance)
    return start_kernels(execution, true);
  return rs_cuda_check(rs_cuda.instance_launch(execution->instance, execution->stream),
                       "launch the graph");
}

rs_status rs_cuda_launch(rs_execution *base) {
  struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  RS_CUDA_ENTER(rs_cuda_context_of(base->module));
  uint64_t capture;
  RS_TRY(find_capture(execution, &capture));
  // The launch of a graph cannot be captured. A driver that has edges for overlapping kernels can
  // capture those too.
  if (capture)
    return start_kernels(execution, rs_cuda.graph_add_edges != NULL);
  RS_TRY(begin_work(execution));
  const rs_status status = start_call(execution);
  RS_TRY(end_work(execution)); // after a failure too, since some kernels may have started
  return status;
}

rs_status rs_cuda_time(rs_execution *base, size_t calls, double *out_microseconds) {
  struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  RS_CUDA_ENTER(rs_cuda_context_of(base->module));
  RS_TRY(begin_work(execution));
  RS_CUDA_TRY(rs_cuda.event_record(execution->start, execution->stream), "record an event");
  for (size_t i = 0; i < calls; ++i)
    RS_TRY(start_call(execution));
  RS_CUDA_TRY(rs_cuda.event_record(execution->end, execution->stream), "record an event");
  RS_CUDA_TRY(rs_cuda.event_wait(execution->end), "finish the calls on the GPU");
  float milliseconds;
  RS_CUDA_TRY(rs_cuda.event_elapsed(&milliseconds, execution->start, execution->end),
              "read the time");
  *out_microseconds = milliseconds * 1e3;
  return RS_OK;
}

// A call as one chain: an event, a launch, an event, and so on. It is a graph because the host
// takes longer to submit a launch and an event than a short kernel takes to run.
struct timed_call {
  rs_cu_graph graph;
  rs_cu_graph_instance instance;
  rs_cu_event *events;
  size_t event_count;
};

static rs_status add_event(struct timed_call *call, const rs_cu_node *parent,
                           rs_cu_node *out_node) {
  RS_CUDA_TRY(rs_cuda.event_create(&call->events[call->event_count], RS_CU_EVENT_DEFAULT),
              "make an event");
  const rs_cu_event event = call->events[call->event_count++];
  return rs_cuda_check(
      rs_cuda.graph_add_event(out_node, call->graph, parent, parent ? 1 : 0, event),
      "add an event to the graph");
}

// Starts from zeroed memory. release_timed_call follows even if it fails.
static rs_status build_timed_call(struct timed_call *call, const rs_execution *execution) {
  const rs_bundle *bundle = execution->module->bundle;
  call->events = rs_new_array(rs_bundle_launch_count(bundle) + 1, sizeof(rs_cu_event));
  if (!call->events)
    return RS_FAIL_HOST_MEMORY();
  RS_CUDA_TRY(rs_cuda.graph_create(&call->graph, 0), "make a graph");
  rs_cu_node event, kernel;
  RS_TRY(add_event(call, NULL, &event));
  for (size_t i = bundle->target->setup_count; i < bundle->launch_count; ++i) {
    void *parameter;
    const rs_cu_kernel_node description = describe_node(execution, i, false, &parameter);
    RS_CUDA_TRY(rs_cuda.graph_add_kernel(&kernel, call->graph, &event, 1, &description),
                "add a kernel to the graph");
    RS_TRY(add_event(call, &kernel, &event));
  }
  return rs_cuda_check(rs_cuda.graph_instantiate(&call->instance, call->graph, 0),
                       "instantiate the graph");
}

static void release_timed_call(const struct timed_call *call) {
  if (call->instance)
    rs_cuda.instance_destroy(call->instance);
  if (call->graph)
    rs_cuda.graph_destroy(call->graph);
  for (size_t i = 0; i < call->event_count; ++i)
    rs_cuda.event_destroy(call->events[i]);
  free(call->events);
}

static rs_status run_timed_calls(const struct timed_call *call, rs_cu_stream stream, size_t calls,
                                 double *microseconds) {
  RS_CUDA_TRY(rs_cuda.instance_upload(call->instance, stream), "upload the graph");
  for (size_t done = 0; done < calls; ++done) {
    RS_CUDA_TRY(rs_cuda.instance_launch(call->instance, stream), "launch the graph");
    RS_CUDA_TRY(rs_cuda.stream_wait(stream), "finish the call on the GPU");
    for (size_t i = 0; i + 1 < call->event_count; ++i) {
      float milliseconds;
      RS_CUDA_TRY(rs_cuda.event_elapsed(&milliseconds, call->events[i], call->events[i + 1]),
                  "read the time");
      microseconds[i] += milliseconds * 1e3;
    }
  }
  return RS_OK;
}

rs_status rs_cuda_time_launches(rs_execution *base, size_t calls, double *microseconds) {
  struct rs_cuda_execution *execution = (struct rs_cuda_execution *)base;
  RS_CUDA_ENTER(rs_cuda_context_of(base->module));
  RS_TRY(begin_work(execution));
  struct timed_call call = {0};
  rs_status status = build_timed_call(&call, base);
  if (status == RS_OK)
    status = run_timed_calls(&call, execution->stream, calls, microseconds);
  release_timed_call(&call);
  return status;
}
