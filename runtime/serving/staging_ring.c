#include "staging_ring.h"

#include <stdlib.h>

enum {
  BUFFER_COUNT = 4, // two that are being filled, one that the GPU reads, and one queued behind that
  // The whole ring, 16 MiB, fits a server's shared cache. A buffer takes 65 microseconds at the
  // 64 GB/s of PCIe 5 x16, which is long beside the driver's calls that start its copy.
  USUAL_BUFFER_BYTES = 4 << 20,
  LINE_BYTES = 64,
};

struct rs_staging_ring {
  const rs_module *module;
  size_t input_count;
  size_t buffer_bytes;
  size_t next; // the buffer to fill next
  struct rs_staging_buffer buffers[BUFFER_COUNT];
  struct rs_span spans[];
};

static size_t in_lines(size_t bytes) { return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES; }

// A buffer is no larger than a whole request, and holds at least one chunk of any input.
static size_t buffer_bytes_for(const rs_bundle *bundle, size_t input_count) {
  size_t request_bytes = 0, limit = USUAL_BUFFER_BYTES;
  for (size_t i = 0; i < input_count; ++i) {
    const size_t chunk = in_lines(rs_transfer_chunk_bytes(&bundle->operands[i]));
    request_bytes += in_lines(bundle->operands[i].bytes);
    limit = chunk > limit ? chunk : limit;
  }
  return request_bytes < limit ? request_bytes : limit;
}

rs_status rs_staging_ring_create(const rs_module *module, size_t input_count,
                                 struct rs_staging_ring **out_ring) {
  struct rs_staging_ring *ring =
      calloc(1, sizeof *ring + BUFFER_COUNT * input_count * sizeof *ring->spans);
  if (!ring)
    return RS_FAIL_HOST_MEMORY();
  ring->module = module;
  ring->input_count = input_count;
  ring->buffer_bytes = buffer_bytes_for(module->bundle, input_count);
  rs_status status = RS_OK;
  for (size_t i = 0; status == RS_OK && input_count > 0 && i < BUFFER_COUNT; ++i) {
    void *memory = NULL;
    status = rs_module_allocate_pinned(module, ring->buffer_bytes, &memory);
    ring->buffers[i] =
        (struct rs_staging_buffer){.memory = memory, .spans = ring->spans + i * input_count};
    if (status == RS_OK)
      status = module->backend->copies->create_event(module, &ring->buffers[i].event);
  }
  if (status == RS_OK)
    *out_ring = ring;
  else
    rs_staging_ring_destroy(ring);
  return status;
}

void rs_staging_ring_destroy(struct rs_staging_ring *ring) {
  if (!ring)
    return;
  for (const struct rs_staging_buffer *buffer = ring->buffers;
       buffer < ring->buffers + BUFFER_COUNT; ++buffer) {
    if (buffer->event)
      ring->module->backend->copies->destroy_event(ring->module, buffer->event);
    rs_module_free_pinned(ring->module, buffer->memory);
  }
  free(ring);
}

// Gives the next buffer its spans and moves the cursor past them. Returns NULL if no byte is left.
static const struct rs_staging_buffer *plan_buffer(const struct rs_upload *upload,
                                                   struct rs_cursor *cursor) {
  struct rs_staging_ring *ring = upload->ring;
  struct rs_staging_buffer *buffer = &ring->buffers[ring->next];
  size_t used = 0;
  buffer->span_count = 0;
  for (; cursor->input < ring->input_count; *cursor = (struct rs_cursor){cursor->input + 1, 0}) {
    void *host = upload->hosts[cursor->input];
    const bool is_read_in_place =
        upload->borrows && ring->module->backend->copies->is_pinned(ring->module, host);
    const rs_operand *operand = &ring->module->bundle->operands[cursor->input];
    const size_t room = ring->buffer_bytes - used, left = operand->bytes - cursor->byte;
    const size_t bytes = left <= room ? left : room - room % rs_transfer_chunk_bytes(operand);
    if (bytes > 0)
      buffer->spans[buffer->span_count++] =
          (struct rs_span){.operand = cursor->input,
                           .from = host,
                           .start = cursor->byte,
                           .end = cursor->byte + bytes,
                           .to = is_read_in_place ? NULL : buffer->memory + used,
                           .is_for_gpu = true};
    used += in_lines(bytes);
    cursor->byte += bytes;
    if (bytes < left)
      break;
  }
  if (used == 0)
    return NULL;
  buffer->is_last = cursor->input == ring->input_count;
  ring->next = (ring->next + 1) % BUFFER_COUNT;
  return buffer;
}

rs_status rs_staging_ring_take_buffer(const struct rs_upload *upload, struct rs_cursor *cursor,
                                      const struct rs_staging_buffer **out_buffer) {
  const struct rs_staging_buffer *buffer = plan_buffer(upload, cursor);
  const rs_module *module = upload->ring->module;
  if (buffer)
    RS_TRY(module->backend->copies->wait_for_event(module, buffer->event));
  *out_buffer = buffer;
  return RS_OK;
}

rs_status rs_staging_ring_send(const struct rs_upload *upload,
                               const struct rs_staging_buffer *buffer) {
  const struct rs_async_copies *copies = upload->ring->module->backend->copies;
  for (const struct rs_span *span = buffer->spans; span < buffer->spans + buffer->span_count;
       ++span)
    RS_TRY(copies->start_upload(
        upload->execution, (char *)upload->resident[span->operand] + span->start,
        span->to ? span->to : span->from + span->start, span->end - span->start));
  return copies->record_event(upload->execution, buffer->event);
}
