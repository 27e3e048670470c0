#include "dispatcher.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(RS_BACKGROUND_SLOTS == 2,
               "the ring allows one unsent buffer beside the one being taken");

// The filling of one staging buffer, by one slot of the copy pool. `buffer` is NULL if the request
// needs none, or has failed.
struct fill {
  struct rs_dispatch *dispatch;
  const struct rs_staging_buffer *buffer;
  bool is_last;
};

// The counts only grow. Each indexes its array modulo the length of that array.
struct rs_dispatcher {
  struct rs_copy_pool *pool;
  bool has_thread;
  struct fill fills[RS_BACKGROUND_SLOTS];
  size_t begun_fills, ended_fills;
  struct rs_cursor cursor; // in the first dispatch that has fills left to begin
  size_t begun_dispatches; // the dispatches whose fills have all been begun
  _Atomic size_t added_count;
  size_t capacity;
  struct rs_dispatch *dispatches[];
};

static void set_status(struct rs_dispatch *dispatch, rs_status status) {
  dispatch->status = status;
  if (status != RS_OK)
    snprintf(dispatch->message, sizeof dispatch->message, "%s", rs_error_message());
}

static void begin_fill(struct rs_dispatcher *dispatcher) {
  const size_t slot = dispatcher->begun_fills++ % RS_BACKGROUND_SLOTS;
  struct rs_dispatch *dispatch =
      dispatcher->dispatches[dispatcher->begun_dispatches % dispatcher->capacity];
  const struct rs_staging_buffer *buffer = NULL;
  if (dispatch->status == RS_OK)
    set_status(dispatch,
               rs_staging_ring_take_buffer(&dispatch->upload, &dispatcher->cursor, &buffer));
  rs_copy_pool_start(dispatcher->pool, slot, buffer ? buffer->spans : NULL,
                     buffer ? buffer->span_count : 0);
  const bool is_last = !buffer || buffer->is_last;
  dispatcher->fills[slot] =
      (struct fill){.dispatch = dispatch, .buffer = buffer, .is_last = is_last};
  if (is_last) {
    dispatcher->cursor = (struct rs_cursor){0};
    ++dispatcher->begun_dispatches;
  }
}

static rs_status send(const struct rs_dispatcher *dispatcher, size_t slot) {
  const struct fill *fill = &dispatcher->fills[slot];
  RS_TRY(rs_copy_pool_outcome(dispatcher->pool, slot));
  if (fill->is_last)
    atomic_store(&fill->dispatch->stage, RS_STAGE_READ);
  if (fill->buffer)
    RS_TRY(rs_staging_ring_send(&fill->dispatch->upload, fill->buffer));
  return fill->is_last ? fill->dispatch->launch(fill->dispatch->context) : RS_OK;
}

static void end_fill(struct rs_dispatcher *dispatcher) {
  const size_t slot = dispatcher->ended_fills++ % RS_BACKGROUND_SLOTS;
  struct rs_dispatch *dispatch = dispatcher->fills[slot].dispatch;
  if (dispatch->status == RS_OK)
    set_status(dispatch, send(dispatcher, slot));
  if (dispatcher->fills[slot].is_last)
    atomic_store(&dispatch->stage, RS_STAGE_ENDED);
}

// Ends the fills that are complete and begins new ones. Returns whether any fill is in progress.
static bool advance(void *context) {
  for (struct rs_dispatcher *dispatcher = context;;) {
    const size_t filling = dispatcher->begun_fills - dispatcher->ended_fills;
    if (filling > 0 &&
        rs_copy_pool_has_finished(dispatcher->pool, dispatcher->ended_fills % RS_BACKGROUND_SLOTS))
      end_fill(dispatcher);
    else if (filling < RS_BACKGROUND_SLOTS &&
             dispatcher->begun_dispatches < atomic_load(&dispatcher->added_count))
      begin_fill(dispatcher);
    else
      return filling > 0;
  }
}

rs_status rs_dispatcher_create(const rs_bundle *bundle, size_t capacity, size_t threads,
                               struct rs_dispatcher **out_dispatcher) {
  struct rs_dispatcher *dispatcher =
      calloc(1, sizeof *dispatcher + capacity * sizeof(struct rs_dispatch *));
  if (!dispatcher)
    return RS_FAIL_HOST_MEMORY();
  dispatcher->has_thread = threads > 1;
  dispatcher->capacity = capacity;
  const struct rs_background_task task = {.step = advance, .context = dispatcher};
  const rs_status status = rs_copy_pool_create(bundle, threads, &task, &dispatcher->pool);
  if (status == RS_OK)
    *out_dispatcher = dispatcher;
  else
    free(dispatcher);
  return status;
}

void rs_dispatcher_destroy(struct rs_dispatcher *dispatcher) {
  if (dispatcher)
    rs_copy_pool_destroy(dispatcher->pool);
  free(dispatcher);
}

struct rs_copy_pool *rs_dispatcher_copy_pool(const struct rs_dispatcher *dispatcher) {
  return dispatcher->pool;
}

void rs_dispatcher_add(struct rs_dispatcher *dispatcher, struct rs_dispatch *dispatch) {
  dispatch->status = RS_OK;
  atomic_store(&dispatch->stage, RS_STAGE_WAITING);
  dispatcher->dispatches[atomic_load(&dispatcher->added_count) % dispatcher->capacity] = dispatch;
  atomic_fetch_add(&dispatcher->added_count, 1);
  if (dispatcher->has_thread)
    rs_copy_pool_wake(dispatcher->pool);
  else
    while (advance(dispatcher))
      rs_copy_pool_help(dispatcher->pool);
}

rs_status rs_dispatcher_await(struct rs_dispatcher *dispatcher, const struct rs_dispatch *dispatch,
                              enum rs_stage stage) {
  while (atomic_load(&dispatch->stage) < stage)
    rs_copy_pool_help(dispatcher->pool);
  if (atomic_load(&dispatch->stage) < RS_STAGE_ENDED || dispatch->status == RS_OK)
    return RS_OK;
  return RS_FAIL(dispatch->status, "%s", dispatch->message);
}
