// A GPU's memory, streams and events, which belong to no bundle. The back end is built on these
// functions, and the library exports them for the Python package's arrays. They are private all the
// same: this header is not installed, and any release may change it.
//
// Each function enters `context` for itself.
#ifndef RINGSMITH_RUNTIME_CUDA_RESOURCES_H
#define RINGSMITH_RUNTIME_CUDA_RESOURCES_H

#include "cuda_driver.h"

#include <stdbool.h>

#pragma GCC visibility push(default)

// Starts the driver, and gives a GPU's primary context, which then lasts as long as the process.
rs_status rs_private_context(int ordinal, rs_cu_context *out_context);
// Waits for all of the context's streams. That breaks any capture in the context.
rs_status rs_private_context_wait(rs_cu_context context);

rs_status rs_private_allocate(rs_cu_context context, size_t bytes, void **out_memory);
// The driver first waits for the GPU's work so far.
void rs_private_free(rs_cu_context context, void *memory);
// Starts a copy between any two of the host and the GPUs.
rs_status rs_private_copy(rs_cu_context context, void *to, const void *from, size_t bytes,
                          rs_cu_stream stream);

// The stream is non-blocking: it has no implicit order with the default stream.
rs_status rs_private_stream_create(rs_cu_context context, rs_cu_stream *out_stream);
rs_status rs_private_stream_wait(rs_cu_context context, rs_cu_stream stream);
// Orders the stream's later work behind an event of any GPU. The host does not wait.
rs_status rs_private_stream_follow(rs_cu_context context, rs_cu_stream stream, rs_cu_event event);

// The event keeps no time.
rs_status rs_private_event_create(rs_cu_context context, rs_cu_event *out_event);
rs_status rs_private_event_record(rs_cu_context context, rs_cu_event event, rs_cu_stream stream);
rs_status rs_private_event_wait(rs_cu_context context, rs_cu_event event);
// Work that has failed is not pending.
bool rs_private_event_is_pending(rs_cu_context context, rs_cu_event event);

// Gives 0 unless the stream is being captured into a CUDA graph. No two captures have the same id.
rs_status rs_private_capture_id(rs_cu_context context, rs_cu_stream stream, uint64_t *out_id);

// Watches the graph into which a stream is being captured.
struct rs_graph_watch;
rs_status rs_private_graph_watch(rs_cu_context context, rs_cu_stream stream,
                                 struct rs_graph_watch **out_watch);
// Whether the graph and all its instances have been destroyed, and their launches have ended. Frees
// the watch when it returns true.
bool rs_private_graph_has_ended(struct rs_graph_watch *watch);

#pragma GCC visibility pop

#endif
