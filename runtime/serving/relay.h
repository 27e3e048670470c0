// Takes inputs from host memory to a GPU through a few pinned slots, some of which are filled while
// the others travel. They are small enough to stay in the processor's shared cache: whole requests
// would pass through the host's memory twice more, and leave too little of it to the bus.
#ifndef RINGSMITH_RUNTIME_RELAY_H
#define RINGSMITH_RUNTIME_RELAY_H

#include "backend.h"
#include "transfer.h"

struct rs_relay;

// A request's way: each `hosts[i]` goes to `resident[i]`, on the execution's stream.
struct rs_route {
  struct rs_relay *relay;
  rs_execution *execution;
  void *const *hosts;
  void *const *resident;
  bool borrows; // a pinned input then takes its turn in the slots, but travels from its place
};

// How far a request has been given slots.
struct rs_cursor {
  size_t input, byte;
};

struct rs_slot {
  char *memory;
  void *mark;            // follows the latest copies from it
  struct rs_span *spans; // what it is to hold: at most one of each input
  size_t span_count;
  bool is_last; // of its request
};

// For the first `input_count` inputs of a module that has a bus.
rs_status rs_relay_create(const rs_module *module, size_t input_count, struct rs_relay **out_relay);
// No copy that it started may be under way.
void rs_relay_destroy(struct rs_relay *relay);

// Moves the cursor past all that fits the next slot, and waits until that may be filled. Gives none
// if nothing is left. Of the slots taken before, only the latest may be unsent.
rs_status rs_relay_take_slot(const struct rs_route *route, struct rs_cursor *cursor,
                             const struct rs_slot **out_slot);
// Starts the copies from a slot that has been filled. Some may have started even if it fails.
rs_status rs_relay_send(const struct rs_route *route, const struct rs_slot *slot);

#endif
