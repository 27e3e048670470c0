#include "relay.h"

#include "transfer.h"

#include <stdlib.h>

enum { SLOT_COUNT = 4, USUAL_SLOT_BYTES = 8 << 20, LINE_BYTES = 64 };

struct rs_relay {
  const rs_module *module;
  size_t input_count;
  char *slots;
  size_t slot_bytes;
  void *marks[SLOT_COUNT]; // each follows the latest copies from its slot
  size_t turn;             // the slot to fill next
  struct rs_span spans[];  // what that will hold: at most one of each input
};

// How far a request has been sent.
struct cursor {
  size_t input, byte;
};

static size_t in_lines(size_t bytes) { return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES; }

// No more than a request needs, and no less than any input's grain.
static size_t slot_bytes_for(const rs_bundle *bundle, size_t input_count) {
  size_t whole = 0, most = USUAL_SLOT_BYTES;
  for (size_t i = 0; i < input_count; ++i) {
    const size_t grain = in_lines(rs_transfer_grain(&bundle->operands[i]));
    whole += in_lines(bundle->operands[i].bytes);
    most = grain > most ? grain : most;
  }
  return whole < most ? whole : most;
}

rs_status rs_relay_create(const rs_module *module, size_t input_count,
                          struct rs_relay **out_relay) {
  struct rs_relay *relay = calloc(1, sizeof *relay + input_count * sizeof *relay->spans);
  if (!relay)
    return RS_FAIL_HOST_MEMORY();
  relay->module = module;
  relay->input_count = input_count;
  relay->slot_bytes = slot_bytes_for(module->bundle, input_count);
  void *slots = NULL;
  rs_status status = RS_OK;
  if (input_count > 0)
    status = rs_module_allocate_pinned(module, SLOT_COUNT * relay->slot_bytes, &slots);
  relay->slots = slots;
  for (size_t i = 0; status == RS_OK && i < SLOT_COUNT; ++i)
    status = module->backend->bus->create_mark(module, &relay->marks[i]);
  if (status == RS_OK)
    *out_relay = relay;
  else
    rs_relay_destroy(relay);
  return status;
}

void rs_relay_destroy(struct rs_relay *relay) {
  if (!relay)
    return;
  for (size_t i = 0; i < SLOT_COUNT && relay->marks[i]; ++i)
    relay->module->backend->bus->destroy_mark(relay->module, relay->marks[i]);
  rs_module_free_pinned(relay->module, relay->slots);
  free(relay);
}

// Moves the cursor past all that fits the next slot, and returns the number of its spans.
static size_t plan_slot(struct rs_relay *relay, void *const *hosts, struct cursor *cursor) {
  char *slot = relay->slots + relay->turn * relay->slot_bytes;
  size_t count = 0, used = 0;
  for (; cursor->input < relay->input_count; *cursor = (struct cursor){cursor->input + 1, 0}) {
    if (!hosts[cursor->input])
      continue;
    const rs_operand *operand = &relay->module->bundle->operands[cursor->input];
    const size_t room = relay->slot_bytes - used, left = operand->bytes - cursor->byte;
    const size_t bytes = left <= room ? left : room - room % rs_transfer_grain(operand);
    if (bytes > 0)
      relay->spans[count++] = (struct rs_span){.operand = cursor->input,
                                               .from = hosts[cursor->input],
                                               .start = cursor->byte,
                                               .end = cursor->byte + bytes,
                                               .to = slot + used,
                                               .is_for_bus = true};
    used += in_lines(bytes);
    cursor->byte += bytes;
    if (bytes < left)
      break;
  }
  return count;
}

rs_status rs_relay_send(struct rs_relay *relay, rs_execution *execution, void *const *resident,
                        void *const *hosts, struct rs_pool *pool) {
  const rs_module *module = relay->module;
  const struct rs_bus *bus = module->backend->bus;
  struct cursor cursor = {0};
  for (size_t count; (count = plan_slot(relay, hosts, &cursor)) > 0;) {
    RS_TRY(bus->await_mark(module, relay->marks[relay->turn]));
    RS_TRY(rs_transfer(module->bundle, relay->spans, count, pool));
    for (const struct rs_span *span = relay->spans; span < relay->spans + count; ++span)
      RS_TRY(bus->start_upload(execution, (char *)resident[span->operand] + span->start, span->to,
                               span->end - span->start));
    RS_TRY(bus->set_mark(execution, relay->marks[relay->turn]));
    relay->turn = (relay->turn + 1) % SLOT_COUNT;
  }
  return RS_OK;
}
