#include "dispatcher.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(RS_CREW_BAYS == 2, "the relay allows one unsent slot beside the one being taken");

// What one of the crew's bays is filling. It has no slot if the request needs none, or has failed.
struct load {
  struct rs_dispatch *dispatch;
  const struct rs_slot *slot;
  bool is_last;
};

// The counts only grow. Each indexes its ring by the remainder.
struct rs_dispatcher {
  struct rs_crew *crew;
  bool has_thread;
  struct load loads[RS_CREW_BAYS];
  size_t begun_loads, ended_loads;
  struct rs_cursor cursor; // in the first dispatch whose loads have not all been begun
  size_t loaded_count;     // the dispatches before that one
  _Atomic size_t added_count;
  size_t capacity;
  struct rs_dispatch *dispatches[];
};

static void note(struct rs_dispatch *dispatch, rs_status status) {
  dispatch->status = status;
  if (status != RS_OK)
    snprintf(dispatch->message, sizeof dispatch->message, "%s", rs_error_message());
}

static void begin_load(struct rs_dispatcher *dispatcher) {
  const size_t bay = dispatcher->begun_loads++ % RS_CREW_BAYS;
  struct rs_dispatch *dispatch =
      dispatcher->dispatches[dispatcher->loaded_count % dispatcher->capacity];
  const struct rs_slot *slot = NULL;
  if (dispatch->status == RS_OK)
    note(dispatch, rs_relay_take_slot(&dispatch->route, &dispatcher->cursor, &slot));
  rs_crew_start(dispatcher->crew, bay, slot ? slot->spans : NULL, slot ? slot->span_count : 0);
  const bool is_last = !slot || slot->is_last;
  dispatcher->loads[bay] = (struct load){.dispatch = dispatch, .slot = slot, .is_last = is_last};
  if (is_last) {
    dispatcher->cursor = (struct rs_cursor){0};
    ++dispatcher->loaded_count;
  }
}

static rs_status send(const struct rs_dispatcher *dispatcher, size_t bay) {
  const struct load *load = &dispatcher->loads[bay];
  RS_TRY(rs_crew_outcome(dispatcher->crew, bay));
  if (load->is_last)
    atomic_store(&load->dispatch->stage, RS_STAGE_READ);
  if (load->slot)
    RS_TRY(rs_relay_send(&load->dispatch->route, load->slot));
  return load->is_last ? load->dispatch->launch(load->dispatch->context) : RS_OK;
}

static void end_load(struct rs_dispatcher *dispatcher) {
  const size_t bay = dispatcher->ended_loads++ % RS_CREW_BAYS;
  struct rs_dispatch *dispatch = dispatcher->loads[bay].dispatch;
  if (dispatch->status == RS_OK)
    note(dispatch, send(dispatcher, bay));
  if (dispatcher->loads[bay].is_last)
    atomic_store(&dispatch->stage, RS_STAGE_OVER);
}

// Does all that needs no copying. Says whether a load is being filled.
static bool advance(void *context) {
  for (struct rs_dispatcher *dispatcher = context;;) {
    const size_t filling = dispatcher->begun_loads - dispatcher->ended_loads;
    if (filling > 0 &&
        rs_crew_has_finished(dispatcher->crew, dispatcher->ended_loads % RS_CREW_BAYS))
      end_load(dispatcher);
    else if (filling < RS_CREW_BAYS &&
             dispatcher->loaded_count < atomic_load(&dispatcher->added_count))
      begin_load(dispatcher);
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
  const struct rs_errand errand = {.step = advance, .context = dispatcher};
  const rs_status status = rs_crew_create(bundle, threads, &errand, &dispatcher->crew);
  if (status == RS_OK)
    *out_dispatcher = dispatcher;
  else
    free(dispatcher);
  return status;
}

void rs_dispatcher_destroy(struct rs_dispatcher *dispatcher) {
  if (dispatcher)
    rs_crew_destroy(dispatcher->crew);
  free(dispatcher);
}

struct rs_crew *rs_dispatcher_crew(const struct rs_dispatcher *dispatcher) {
  return dispatcher->crew;
}

void rs_dispatcher_add(struct rs_dispatcher *dispatcher, struct rs_dispatch *dispatch) {
  dispatch->status = RS_OK;
  atomic_store(&dispatch->stage, RS_STAGE_WAITING);
  dispatcher->dispatches[atomic_load(&dispatcher->added_count) % dispatcher->capacity] = dispatch;
  atomic_fetch_add(&dispatcher->added_count, 1);
  if (dispatcher->has_thread)
    rs_crew_wake(dispatcher->crew);
  else
    while (advance(dispatcher))
      rs_crew_help(dispatcher->crew);
}

rs_status rs_dispatcher_await(struct rs_dispatcher *dispatcher, const struct rs_dispatch *dispatch,
                              enum rs_stage stage) {
  while (atomic_load(&dispatch->stage) < stage)
    rs_crew_help(dispatcher->crew);
  if (atomic_load(&dispatch->stage) < RS_STAGE_OVER || dispatch->status == RS_OK)
    return RS_OK;
  return RS_FAIL(dispatch->status, "%s", dispatch->message);
}
