// Sends requests to their GPUs, in order. It has the copy pool fill the staging buffers, starts the
// copy of each full buffer, and launches a request after its last buffer. It runs as the pool's
// background task, so the pool copies the next request during the driver's calls for this one, and
// the queue's caller does not wait.
#ifndef RINGSMITH_RUNTIME_DISPATCHER_H
#define RINGSMITH_RUNTIME_DISPATCHER_H

#include "copy_pool.h"
#include "staging_ring.h"

#include <stdatomic.h>

struct rs_dispatcher;

enum rs_stage {
  RS_STAGE_WAITING,
  RS_STAGE_READ,  // the inputs have been checked and copied out of `hosts`
  RS_STAGE_ENDED, // launched, or failed
};

// One request, from its inputs on the host to its launch.
struct rs_dispatch {
  struct rs_upload upload;
  rs_status (*launch)(void *context); // called once the copies to the GPU have been started
  void *context;
  // The dispatcher writes the fields below.
  _Atomic enum rs_stage stage;
  rs_status status;
  char message[RS_MESSAGE_BYTES];
};

// Up to `capacity` dispatches may be in progress. With one thread, rs_dispatcher_add runs each
// dispatch to its end.
rs_status rs_dispatcher_create(const rs_bundle *bundle, size_t capacity, size_t threads,
                               struct rs_dispatcher **out_dispatcher);
// Each dispatch in progress is either run to its end or never begun.
void rs_dispatcher_destroy(struct rs_dispatcher *dispatcher);
struct rs_copy_pool *rs_dispatcher_copy_pool(const struct rs_dispatcher *dispatcher);

void rs_dispatcher_add(struct rs_dispatcher *dispatcher, struct rs_dispatch *dispatch);
// Helps the copy pool until the dispatch has reached `stage`. After a failure the dispatch has
// ended, but copies to the GPU may still be under way.
rs_status rs_dispatcher_await(struct rs_dispatcher *dispatcher, const struct rs_dispatch *dispatch,
                              enum rs_stage stage);

#endif
