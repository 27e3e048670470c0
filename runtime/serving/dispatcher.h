// Sends requests to their GPUs, in order: it has the crew fill the relay's slots, starts the copy
// of each that is full, and launches a request after its last. That is one thread's errand, so the
// crew copies the next request while the driver is told about this one, and the caller goes on.
#ifndef RINGSMITH_RUNTIME_DISPATCHER_H
#define RINGSMITH_RUNTIME_DISPATCHER_H

#include "crew.h"
#include "relay.h"

#include <stdatomic.h>

struct rs_dispatcher;

enum rs_stage {
  RS_STAGE_WAITING,
  RS_STAGE_READ, // all of `hosts` has been copied, and is fit
  RS_STAGE_OVER, // launched, or failed
};

struct rs_dispatch {
  struct rs_route route;
  rs_status (*launch)(void *context); // follows the copies
  void *context;
  // The rest is the dispatcher's.
  _Atomic enum rs_stage stage;
  rs_status status;
  char message[RS_MESSAGE_BYTES];
};

// For up to `capacity` dispatches that are not over. With one thread, each is over when added.
rs_status rs_dispatcher_create(const rs_bundle *bundle, size_t capacity, size_t threads,
                               struct rs_dispatcher **out_dispatcher);
// A dispatch that is not over is either completed or never begun.
void rs_dispatcher_destroy(struct rs_dispatcher *dispatcher);
struct rs_crew *rs_dispatcher_crew(const struct rs_dispatcher *dispatcher);

void rs_dispatcher_add(struct rs_dispatcher *dispatcher, struct rs_dispatch *dispatch);
// Helps until the dispatch has come so far. If that fails it is over, but copies may be under way.
rs_status rs_dispatcher_await(struct rs_dispatcher *dispatcher, const struct rs_dispatch *dispatch,
                              enum rs_stage stage);

#endif
