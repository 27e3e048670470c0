// Finds races: which of the emulator's accesses a GPU would be free to reorder.
//
// The emulator runs launches, their clusters, and the intervals between a cluster's barriers one
// after another. A block on its own is a cluster of one. Each interval takes the next run of a
// counter's values, one for each thread, so a 32-bit *tick* says who made an access and when. An
// earlier access is ordered before the current one if:
//
//   it was made since the last barrier                   and by the same thread
//               since the last block or cluster barrier  and by the same warp
//               since the last cluster barrier           and by the same block
//               since the cluster began                  always
//               since the launch began                   never
//               before that                              and this launch depends on its launch
//
// A tick's low bits are its thread's *id*: the block's rank in the cluster, above the thread's
// number in the block.
#ifndef RINGSMITH_RUNTIME_SHADOW_H
#define RINGSMITH_RUNTIME_SHADOW_H

#include "bundle.h"

#include <stdbool.h>

// A cell is the narrowest access. An id has 3 bits for 8 blocks and 10 bits for 1024 threads.
enum { RS_CELL_BYTES = 4, RS_THREAD_ID_BITS = 13 };

// The tick of a write made before the call. No launch has it, and it is ordered before them all.
enum { RS_TICK_BEFORE_CALL = 1 };

// The history of 4 bytes of memory, all zeros at first. It keeps a few of the reads since the last
// write, chosen so that a write that is ordered after those reads is ordered after every read.
struct rs_cell {
  uint32_t write; // a tick, or 0
  uint32_t read;  // a tick, or 0
  // The id of a thread whose read, in the same cluster, is not ordered with `read`; or else that
  // read's id.
  uint32_t second_reader : RS_THREAD_ID_BITS;
  // A list of launches that read the cell and that the launch of `read` may not depend on.
  uint32_t other_launches : 32 - RS_THREAD_ID_BITS;
};

// A node of those lists. Cells share them, and node 0 is the empty list.
struct rs_launch_node {
  uint32_t launch;
  uint32_t next;
};

struct rs_shadow {
  const rs_bundle *bundle;
  size_t row_words;
  uint64_t *ancestors; // row i has a bit for each launch that is complete before launch i begins

  uint32_t launch;
  uint32_t block_threads;
  // The bits in which the thread ids of one warp, block and cluster differ. An interval has
  // cluster_mask + 1 ticks, and starts at a multiple of that.
  uint32_t warp_mask, block_mask, cluster_mask;
  uint32_t *launch_ticks;  // the first tick of each launch
  uint32_t *cluster_ticks; // and of each cluster of this launch
  size_t cluster_count;
  // The first tick of: the earliest launch that is not an ancestor, this launch, this cluster, and
  // the time since the last barrier of the cluster, of at least a block, and of any scope.
  uint32_t horizon, launch_tick, cluster_tick, cluster_barrier_tick, block_barrier_tick,
      interval_tick;

  struct rs_launch_node *nodes;
  uint32_t node_count, node_capacity;
  uint32_t first_new_node; // of this launch

  bool is_exhausted; // ticks or nodes ran out, and later findings mean nothing
};

// The earlier access of a race.
struct rs_earlier_access {
  bool is_write;
  uint32_t launch;
  uint64_t cluster; // this and the thread are known only within the current launch
  uint32_t thread;
};

enum rs_finding { RS_FOUND_NOTHING, RS_FOUND_UNWRITTEN, RS_FOUND_RACE };

// Starts from zeroed memory. rs_shadow_release follows even if it fails.
rs_status rs_shadow_prepare(struct rs_shadow *shadow, const rs_bundle *bundle);
void rs_shadow_release(struct rs_shadow *shadow);

// The caller zeroes the cells when a call begins, and those of shared memory when a cluster does.
void rs_shadow_begin_call(struct rs_shadow *shadow);
void rs_shadow_begin_launch(struct rs_shadow *shadow, uint32_t launch);
void rs_shadow_begin_cluster(struct rs_shadow *shadow);
void rs_shadow_barrier(struct rs_shadow *shadow, uint32_t scope);

// Whether a cell was written by a launch that may run until this one's threads have waited: the one
// before it on a stream, or a dependency in a graph.
bool rs_shadow_is_in_flight(const struct rs_shadow *shadow, const struct rs_cell *cell);

// These check and record an access to `count` cells. Threads are numbered through the cluster.
enum rs_finding rs_shadow_read(struct rs_shadow *shadow, struct rs_cell *cells, size_t count,
                               uint32_t thread, struct rs_earlier_access *out_earlier);
enum rs_finding rs_shadow_write(const struct rs_shadow *shadow, struct rs_cell *cells, size_t count,
                                uint32_t thread, struct rs_earlier_access *out_earlier);

#endif
