#include "shadow.h"

#include "array.h"
#include "plan.h"

enum { WARP_THREADS = 32, MAX_NODES = 1 << (32 - RS_THREAD_ID_BITS) };

_Static_assert(RS_MAX_CLUSTER_BLOCKS *RS_MAX_BLOCK_THREADS == 1 << RS_THREAD_ID_BITS,
               "a cell can name every thread");

static bool is_ancestor(const struct rs_shadow *shadow, uint32_t launch) {
  return shadow->ancestors[shadow->launch * shadow->row_words + launch / 64] >> (launch % 64) & 1;
}

static void find_ancestors(struct rs_shadow *shadow, size_t index) {
  const rs_bundle *bundle = shadow->bundle;
  const struct rs_format_launch *launch = &bundle->launches[index];
  uint64_t *row = &shadow->ancestors[index * shadow->row_words];
  for (size_t i = 0; i < index && i < bundle->target->setup_count; ++i)
    row[i / 64] |= UINT64_C(1) << (i % 64);
  for (size_t i = 0; i < launch->dependency_count; ++i) {
    const uint32_t parent = bundle->dependencies[launch->first_dependency + i];
    row[parent / 64] |= UINT64_C(1) << (parent % 64);
    for (size_t word = 0; word < shadow->row_words; ++word)
      row[word] |= shadow->ancestors[parent * shadow->row_words + word];
  }
}

rs_status rs_shadow_prepare(struct rs_shadow *shadow, const rs_bundle *bundle) {
  uint64_t most_blocks = 0;
  for (size_t i = 0; i < bundle->launch_count; ++i)
    if (rs_plan_block_count(&bundle->launches[i]) > most_blocks)
      most_blocks = rs_plan_block_count(&bundle->launches[i]);

  shadow->bundle = bundle;
  shadow->row_words = bundle->launch_count / 64 + 1;
  shadow->ancestors = rs_new_array(bundle->launch_count, shadow->row_words * sizeof(uint64_t));
  shadow->launch_ticks = rs_new_array(bundle->launch_count, sizeof *shadow->launch_ticks);
  shadow->cluster_ticks = rs_new_array(most_blocks, sizeof *shadow->cluster_ticks);
  shadow->node_capacity = 1;
  shadow->nodes = rs_new_array(shadow->node_capacity, sizeof *shadow->nodes);
  if (!shadow->ancestors || !shadow->launch_ticks || !shadow->cluster_ticks || !shadow->nodes)
    return RS_FAIL_HOST_MEMORY();
  for (size_t i = 0; i < bundle->launch_count; ++i)
    find_ancestors(shadow, i);
  return RS_OK;
}

void rs_shadow_release(struct rs_shadow *shadow) {
  free(shadow->nodes);
  free(shadow->cluster_ticks);
  free(shadow->launch_ticks);
  free(shadow->ancestors);
}

// Starts an interval at the next multiple of mask + 1.
static void advance(struct rs_shadow *shadow, uint32_t mask) {
  const uint32_t last = shadow->interval_tick | mask;
  if (last == UINT32_MAX)
    shadow->is_exhausted = true;
  else
    shadow->interval_tick = last + 1;
}

void rs_shadow_begin_call(struct rs_shadow *shadow) {
  shadow->interval_tick = 0;
  shadow->node_count = 1;
  shadow->is_exhausted = false;
}

void rs_shadow_begin_launch(struct rs_shadow *shadow, uint32_t launch) {
  const rs_bundle *bundle = shadow->bundle;
  const struct rs_format_kernel *kernel = &bundle->kernels[bundle->launches[launch].kernel];
  advance(shadow, (1U << RS_THREAD_ID_BITS) - 1);
  shadow->launch = launch;
  shadow->launch_tick = shadow->launch_ticks[launch] = shadow->interval_tick;
  shadow->cluster_count = 0;
  shadow->first_new_node = shadow->node_count;
  shadow->block_threads = kernel->threads;
  shadow->block_mask = 0;
  while (shadow->block_mask < kernel->threads - 1)
    shadow->block_mask = shadow->block_mask * 2 + 1;
  shadow->warp_mask = shadow->block_mask & (WARP_THREADS - 1);
  shadow->cluster_mask = rs_plan_cluster_blocks(kernel) * (shadow->block_mask + 1) - 1;
  uint32_t first_unordered = 0;
  while (is_ancestor(shadow, first_unordered))
    ++first_unordered;
  shadow->horizon = shadow->launch_ticks[first_unordered];
}

void rs_shadow_begin_cluster(struct rs_shadow *shadow) {
  rs_shadow_barrier(shadow, RS_BARRIER_CLUSTER);
  shadow->cluster_tick = shadow->cluster_ticks[shadow->cluster_count++] = shadow->interval_tick;
}

void rs_shadow_barrier(struct rs_shadow *shadow, uint32_t scope) {
  advance(shadow, shadow->cluster_mask);
  if (scope == RS_BARRIER_BLOCK || scope == RS_BARRIER_CLUSTER)
    shadow->block_barrier_tick = shadow->interval_tick;
  if (scope == RS_BARRIER_CLUSTER)
    shadow->cluster_barrier_tick = shadow->interval_tick;
}

// The index of the last of `count` ascending ticks that is at most `tick`.
static uint32_t locate(const uint32_t *ticks, size_t count, uint32_t tick) {
  size_t low = 0;
  for (size_t high = count; high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    if (ticks[middle] <= tick)
      low = middle;
    else
      high = middle;
  }
  return (uint32_t)low;
}

static uint32_t launch_of(const struct rs_shadow *shadow, uint32_t tick) {
  return locate(shadow->launch_ticks, shadow->launch + 1, tick);
}

bool rs_shadow_is_in_flight(const struct rs_shadow *shadow, const struct rs_cell *cell) {
  const struct rs_format_launch *launch = &shadow->bundle->launches[shadow->launch];
  if (cell->write == 0)
    return false;
  const uint32_t writer = launch_of(shadow, cell->write);
  for (size_t i = 0; i < launch->dependency_count; ++i)
    if (shadow->bundle->dependencies[launch->first_dependency + i] == writer)
      return true;
  return writer + 1 == shadow->launch;
}

static uint32_t thread_id_of(const struct rs_shadow *shadow, uint32_t thread) {
  const uint32_t threads = shadow->block_threads;
  return thread < threads ? thread : thread / threads * (shadow->block_mask + 1) + thread % threads;
}

static uint32_t thread_of(const struct rs_shadow *shadow, uint32_t tick) {
  const uint32_t rank = (tick & shadow->cluster_mask) / (shadow->block_mask + 1);
  return rank * shadow->block_threads + (tick & shadow->block_mask);
}

// Whether two thread ids are in one warp or block, given its mask.
static bool are_together(uint32_t a, uint32_t b, uint32_t mask) { return (a ^ b) <= mask; }

// Tick 0, which stands for no access, is below every horizon.
static inline bool is_ordered(const struct rs_shadow *shadow, uint32_t tick, uint32_t id) {
  if (tick < shadow->horizon)
    return true;
  if (tick >= shadow->interval_tick)
    return (tick & shadow->cluster_mask) == id;
  if (tick >= shadow->block_barrier_tick)
    return are_together(tick & shadow->cluster_mask, id, shadow->warp_mask);
  if (tick >= shadow->cluster_barrier_tick)
    return are_together(tick & shadow->cluster_mask, id, shadow->block_mask);
  if (tick >= shadow->launch_tick)
    return tick >= shadow->cluster_tick;
  return is_ancestor(shadow, launch_of(shadow, tick));
}

static enum rs_finding race(const struct rs_shadow *shadow, uint32_t tick, bool is_write,
                            struct rs_earlier_access *out_earlier) {
  *out_earlier = (struct rs_earlier_access){
      .is_write = is_write,
      .launch = launch_of(shadow, tick),
      .cluster = locate(shadow->cluster_ticks, shadow->cluster_count, tick),
      .thread = thread_of(shadow, tick),
  };
  return RS_FOUND_RACE;
}

// The list of `launch` and then `next`. A launch meets few different lists, however many cells.
static uint32_t prepend(struct rs_shadow *shadow, uint32_t launch, uint32_t next) {
  for (uint32_t i = shadow->first_new_node; i < shadow->node_count; ++i)
    if (shadow->nodes[i].launch == launch && shadow->nodes[i].next == next)
      return i;
  if (shadow->node_count == shadow->node_capacity) {
    const size_t capacity = (size_t)shadow->node_capacity * 2;
    struct rs_launch_node *nodes =
        capacity <= MAX_NODES ? realloc(shadow->nodes, capacity * sizeof *nodes) : NULL;
    if (!nodes) {
      shadow->is_exhausted = true;
      return next;
    }
    shadow->nodes = nodes;
    shadow->node_capacity = (uint32_t)capacity;
  }
  shadow->nodes[shadow->node_count] = (struct rs_launch_node){launch, next};
  return shadow->node_count++;
}

static void record_read(struct rs_shadow *shadow, struct rs_cell *cell, uint32_t id) {
  uint32_t second_reader = id;
  if (cell->read >= shadow->cluster_barrier_tick) {
    const uint32_t reader = cell->read & shadow->cluster_mask;
    // After reads by two blocks, any write before the next cluster barrier races with one of them.
    if (!are_together(reader, cell->second_reader, shadow->block_mask) ||
        cell->read == shadow->interval_tick + id)
      return;
    // After reads by two warps, any write before the next block barrier races with one of them, so
    // only a read by another block needs to be recorded.
    if (cell->read >= shadow->block_barrier_tick &&
        !are_together(reader, cell->second_reader, shadow->warp_mask) &&
        are_together(reader, id, shadow->block_mask))
      return;
    if (!is_ordered(shadow, cell->read, id))
      second_reader = reader;
  } else if (!is_ordered(shadow, cell->read, id)) {
    // Any later write in this launch races with the read by an earlier cluster.
    if (cell->read >= shadow->launch_tick)
      return;
    cell->other_launches = prepend(shadow, launch_of(shadow, cell->read), cell->other_launches);
  }
  cell->read = shadow->interval_tick + id;
  cell->second_reader = second_reader;
}

enum rs_finding rs_shadow_read(struct rs_shadow *shadow, struct rs_cell *cells, size_t count,
                               uint32_t thread, struct rs_earlier_access *out_earlier) {
  const uint32_t id = thread_id_of(shadow, thread);
  enum rs_finding finding = RS_FOUND_NOTHING;
  for (struct rs_cell *cell = cells; cell < cells + count; ++cell) {
    if (cell->write == 0)
      finding = RS_FOUND_UNWRITTEN;
    else if (!is_ordered(shadow, cell->write, id))
      return race(shadow, cell->write, true, out_earlier);
    record_read(shadow, cell, id);
  }
  return finding;
}

enum rs_finding rs_shadow_write(const struct rs_shadow *shadow, struct rs_cell *cells, size_t count,
                                uint32_t thread, struct rs_earlier_access *out_earlier) {
  const uint32_t id = thread_id_of(shadow, thread);
  for (struct rs_cell *cell = cells; cell < cells + count; ++cell) {
    if (!is_ordered(shadow, cell->write, id))
      return race(shadow, cell->write, true, out_earlier);
    if (!is_ordered(shadow, cell->read, id))
      return race(shadow, cell->read, false, out_earlier);
    if (cell->read >= shadow->cluster_barrier_tick) {
      const uint32_t second_read = (cell->read & ~shadow->cluster_mask) | cell->second_reader;
      if (!is_ordered(shadow, second_read, id))
        return race(shadow, second_read, false, out_earlier);
    }
    for (uint32_t i = cell->other_launches; i != 0; i = shadow->nodes[i].next)
      if (!is_ancestor(shadow, shadow->nodes[i].launch))
        return race(shadow, shadow->launch_ticks[shadow->nodes[i].launch], false, out_earlier);
    *cell = (struct rs_cell){.write = shadow->interval_tick + id};
  }
  return RS_FOUND_NOTHING;
}
