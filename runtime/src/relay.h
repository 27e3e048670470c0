// Takes inputs from ordinary memory to a GPU through a few pinned slots, one of which is filled
// while the others travel. They are small enough to stay in the processor's shared cache: whole
// requests would pass through the host's memory twice more, and leave too little of it to the bus.
#ifndef RINGSMITH_RUNTIME_RELAY_H
#define RINGSMITH_RUNTIME_RELAY_H

#include "backend.h"

struct rs_pool;
struct rs_relay;

// For the first `input_count` inputs of a module that has a bus.
rs_status rs_relay_create(const rs_module *module, size_t input_count, struct rs_relay **out_relay);
// No copy that it started may be under way.
void rs_relay_destroy(struct rs_relay *relay);

// Checks each `hosts[i]` that is not NULL, and starts its copy to `resident[i]` on the execution's
// stream. It has read them all when it returns. Some copies may have started even if it fails.
rs_status rs_relay_send(struct rs_relay *relay, rs_execution *execution, void *const *resident,
                        void *const *hosts, struct rs_pool *pool);

#endif
