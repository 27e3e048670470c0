#include "transfer.h"

#include "residues.h"
#include "streaming.h"

#include <string.h>

enum { GRAIN_BYTES = 16 * 1024 };

// A grain is checked on its own, so it must not end within an integer.
size_t rs_transfer_grain(const rs_operand *operand) {
  const size_t unit = operand->moduli ? 1 : operand->shape[operand->rank - 1] * operand->word_bytes;
  return (GRAIN_BYTES + unit - 1) / unit * unit;
}

size_t rs_transfer_grain_count(const rs_bundle *bundle, const struct rs_span *spans, size_t count) {
  size_t grains = 0;
  for (const struct rs_span *span = spans; span < spans + count; ++span)
    grains +=
        (span->end - span->start - 1) / rs_transfer_grain(&bundle->operands[span->operand]) + 1;
  return grains;
}

// `end` may lie beyond the span.
static bool copy_grains(const rs_bundle *bundle, const struct rs_span *span, size_t first,
                        size_t end) {
  const rs_operand *operand = &bundle->operands[span->operand];
  const size_t grain = rs_transfer_grain(operand);
  const size_t start = span->start + first * grain;
  const size_t stop = span->end - span->start < end * grain ? span->end : span->start + end * grain;
  char *to = span->to ? span->to + first * grain : NULL;
  if (span->is_for_bus && rs_can_stream(operand))
    return rs_stream(operand, to, span->from, start, stop);
  if (to)
    memcpy(to, span->from + start, stop - start);
  return span->operand >= bundle->input_count ||
         rs_residues_are_reduced(operand, span->from, start / operand->word_bytes,
                                 stop / operand->word_bytes);
}

bool rs_transfer(const rs_bundle *bundle, const struct rs_span *spans, size_t first, size_t end) {
  bool is_fit = true;
  for (size_t before = 0; before < end; ++spans) {
    const size_t after = before + rs_transfer_grain_count(bundle, spans, 1);
    if (first < after)
      is_fit &= copy_grains(bundle, spans, first > before ? first - before : 0, end - before);
    before = after;
  }
  return is_fit;
}

rs_status rs_transfer_refuse(const rs_bundle *bundle, const struct rs_span *spans, size_t count) {
  for (const struct rs_span *span = spans; span < spans + count; ++span)
    if (span->operand < bundle->input_count)
      RS_TRY(rs_residues_check(&bundle->operands[span->operand], span->operand, span->from));
  return RS_FAIL(RS_INVALID_ARGUMENT, "an input was changed while it was being copied");
}
