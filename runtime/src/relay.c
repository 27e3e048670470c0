#include "relay.h"

#include "transfer.h"

#include <stdlib.h>

enum { SLOT_COUNT = 4, USUAL_SLOT_BYTES = 8 << 20, LINE_BYTES = 64 };

struct slot {
  char *memory;
  void *mark;            // follows the latest copies from it
  struct rs_span *spans; // what it holds: at most one of each input
  size_t span_count;
};

struct rs_relay {
  const rs_module *module;
  size_t input_count;
  size_t slot_bytes;
  size_t turn; // the slot to fill next
  struct slot slots[SLOT_COUNT];
  struct rs_span spans[];
};

// How far a request has been sent.
struct cursor {
  size_t input, byte;
};

// The copies from a slot that has been filled, if there is one.
struct departure {
  const struct slot *slot;
  rs_execution *execution;
  void *const *resident;
  rs_status status;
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
    relay->slots[i] = (struct slot){.memory = memory, .spans = relay->spans + i * input_count};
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
  for (const struct slot *slot = relay->slots; slot < relay->slots + SLOT_COUNT; ++slot) {
    if (slot->mark)
      relay->module->backend->bus->destroy_mark(relay->module, slot->mark);
    rs_module_free_pinned(relay->module, slot->memory);
  }
  free(relay);
}

// Moves the cursor past all that fits the next slot. Returns that, or NULL if nothing is left.
static const struct slot *plan_slot(struct rs_relay *relay, void *const *hosts,
                                    struct cursor *cursor) {
  struct slot *slot = &relay->slots[relay->turn];
  size_t used = 0;
  slot->span_count = 0;
  for (; cursor->input < relay->input_count; *cursor = (struct cursor){cursor->input + 1, 0}) {
    if (!hosts[cursor->input])
      continue;
    const rs_operand *operand = &relay->module->bundle->operands[cursor->input];
    const size_t room = relay->slot_bytes - used, left = operand->bytes - cursor->byte;
    const size_t bytes = left <= room ? left : room - room % rs_transfer_grain(operand);
    if (bytes > 0)
      slot->spans[slot->span_count++] = (struct rs_span){.operand = cursor->input,
                                                         .from = hosts[cursor->input],
                                                         .start = cursor->byte,
                                                         .end = cursor->byte + bytes,
                                                         .to = slot->memory + used,
                                                         .is_for_bus = true};
    used += in_lines(bytes);
    cursor->byte += bytes;
    if (bytes < left)
      break;
  }
  if (used == 0)
    return NULL;
  relay->turn = (relay->turn + 1) % SLOT_COUNT;
  return slot;
}

static rs_status start_copies(const struct departure *departure) {
  const struct rs_bus *bus = departure->execution->module->backend->bus;
  const struct slot *slot = departure->slot;
  for (const struct rs_span *span = slot->spans; span < slot->spans + slot->span_count; ++span)
    RS_TRY(bus->start_upload(departure->execution,
                             (char *)departure->resident[span->operand] + span->start, span->to,
                             span->end - span->start));
  return bus->set_mark(departure->execution, slot->mark);
}

static void depart(void *context) {
  struct departure *departure = context;
  if (departure->slot)
    departure->status = start_copies(departure);
}

rs_status rs_relay_send(struct rs_relay *relay, rs_execution *execution, void *const *resident,
                        void *const *hosts, struct rs_pool *pool) {
  const rs_module *module = relay->module;
  struct cursor cursor = {0};
  struct departure departure = {.execution = execution, .resident = resident, .status = RS_OK};
  // The other threads fill a slot while this one tells the driver about the last.
  const struct rs_errand errand = {.run = depart, .context = &departure};
  for (const struct slot *slot; (slot = plan_slot(relay, hosts, &cursor)); departure.slot = slot) {
    RS_TRY(module->backend->bus->await_mark(module, slot->mark));
    RS_TRY(rs_transfer(module->bundle, slot->spans, slot->span_count, pool, &errand));
    RS_TRY(departure.status);
  }
  depart(&departure);
  return departure.status;
}
