#include "relay.h"

#include <stdlib.h>

enum { SLOT_COUNT = 4, USUAL_SLOT_BYTES = 4 << 20, LINE_BYTES = 64 };

struct rs_relay {
  const rs_module *module;
  size_t input_count;
  size_t slot_bytes;
  size_t turn; // the slot to fill next
  struct rs_slot slots[SLOT_COUNT];
  struct rs_span spans[];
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
  struct rs_relay *relay =
      calloc(1, sizeof *relay + SLOT_COUNT * input_count * sizeof *relay->spans);
  if (!relay)
    return RS_FAIL_HOST_MEMORY();
  relay->module = module;
  relay->input_count = input_count;
  relay->slot_bytes = slot_bytes_for(module->bundle, input_count);
  rs_status status = RS_OK;
  for (size_t i = 0; status == RS_OK && input_count > 0 && i < SLOT_COUNT; ++i) {
    void *memory = NULL;
    status = rs_module_allocate_pinned(module, relay->slot_bytes, &memory);
    relay->slots[i] = (struct rs_slot){.memory = memory, .spans = relay->spans + i * input_count};
    if (status == RS_OK)
      status = module->backend->bus->create_mark(module, &relay->slots[i].mark);
  }
  if (status == RS_OK)
    *out_relay = relay;
  else
    rs_relay_destroy(relay);
  return status;
}

void rs_relay_destroy(struct rs_relay *relay) {
  if (!relay)
    return;
  for (const struct rs_slot *slot = relay->slots; slot < relay->slots + SLOT_COUNT; ++slot) {
    if (slot->mark)
      relay->module->backend->bus->destroy_mark(relay->module, slot->mark);
    rs_module_free_pinned(relay->module, slot->memory);
  }
  free(relay);
}

// Moves the cursor past all that fits the next slot. Returns that, or NULL if nothing is left.
static const struct rs_slot *plan_slot(const struct rs_route *route, struct rs_cursor *cursor) {
  struct rs_relay *relay = route->relay;
  struct rs_slot *slot = &relay->slots[relay->turn];
  size_t used = 0;
  slot->span_count = 0;
  for (; cursor->input < relay->input_count; *cursor = (struct rs_cursor){cursor->input + 1, 0}) {
    void *host = route->hosts[cursor->input];
    const bool stays =
        route->borrows && relay->module->backend->bus->is_pinned(relay->module, host);
    const rs_operand *operand = &relay->module->bundle->operands[cursor->input];
    const size_t room = relay->slot_bytes - used, left = operand->bytes - cursor->byte;
    const size_t bytes = left <= room ? left : room - room % rs_transfer_grain(operand);
    if (bytes > 0)
      slot->spans[slot->span_count++] = (struct rs_span){.operand = cursor->input,
                                                         .from = host,
                                                         .start = cursor->byte,
                                                         .end = cursor->byte + bytes,
                                                         .to = stays ? NULL : slot->memory + used,
                                                         .is_for_bus = true};
    used += in_lines(bytes);
    cursor->byte += bytes;
    if (bytes < left)
      break;
  }
  if (used == 0)
    return NULL;
  slot->is_last = cursor->input == relay->input_count;
  relay->turn = (relay->turn + 1) % SLOT_COUNT;
  return slot;
}

rs_status rs_relay_take_slot(const struct rs_route *route, struct rs_cursor *cursor,
                             const struct rs_slot **out_slot) {
  const struct rs_slot *slot = plan_slot(route, cursor);
  const rs_module *module = route->relay->module;
  if (slot)
    RS_TRY(module->backend->bus->await_mark(module, slot->mark));
  *out_slot = slot;
  return RS_OK;
}

rs_status rs_relay_send(const struct rs_route *route, const struct rs_slot *slot) {
  const struct rs_bus *bus = route->relay->module->backend->bus;
  for (const struct rs_span *span = slot->spans; span < slot->spans + slot->span_count; ++span)
    RS_TRY(bus->start_upload(route->execution, (char *)route->resident[span->operand] + span->start,
                             span->to ? span->to : span->from + span->start,
                             span->end - span->start));
  return bus->set_mark(route->execution, slot->mark);
}
