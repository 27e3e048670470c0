// Takes inputs from host memory to a GPU through a ring of pinned staging buffers, some of which
// are filled while the GPU reads the others. The ring is small enough to stay in the processor's
// shared cache. Staging whole requests would write them to the host's memory and read them back,
// which leaves too little of its bandwidth to the bus.
#ifndef RINGSMITH_RUNTIME_STAGING_RING_H
#define RINGSMITH_RUNTIME_STAGING_RING_H

#include "backend.h"
#include "transfer.h"

struct rs_staging_ring;

// The inputs of one request: each `hosts[i]` goes to `resident[i]`, on the execution's stream.
struct rs_upload {
  struct rs_staging_ring *ring;
  rs_execution *execution;
  void *const *hosts;
  void *const *resident;
  // The GPU may read a pinned input in place. Such an input is checked buffer by buffer like the
  // others, but is not copied into the ring.
  bool borrows;
};

// The first byte of an upload that has not been given a staging buffer.
struct rs_cursor {
  size_t input, byte;
};

struct rs_staging_buffer {
  char *memory;
  void *event;           // recorded after the latest copies from this buffer
  struct rs_span *spans; // what the buffer is to hold: at most one span of each input
  size_t span_count;
  bool is_last; // the upload needs no further buffer
};

// Makes a ring for the first `input_count` inputs of a module on a GPU.
rs_status rs_staging_ring_create(const rs_module *module, size_t input_count,
                                 struct rs_staging_ring **out_ring);
// No copy from the ring may be under way.
void rs_staging_ring_destroy(struct rs_staging_ring *ring);

// Gives the next buffer, or NULL if the upload is complete, and moves the cursor past the bytes
// that fit in it. Waits until the GPU has read the buffer's former contents. Every buffer taken
// earlier, except the latest, must have been sent.
rs_status rs_staging_ring_take_buffer(const struct rs_upload *upload, struct rs_cursor *cursor,
                                      const struct rs_staging_buffer **out_buffer);
// Starts the copies from a filled buffer to the GPU. Some may have started even if it fails.
rs_status rs_staging_ring_send(const struct rs_upload *upload,
                               const struct rs_staging_buffer *buffer);

#endif
