#include "transfer.h"

#include "cache_bypass.h"
#include "residues.h"

#include <string.h>

// Half of a 32 KiB first-level cache, so that a chunk's check finds it there after its copy.
enum { CHUNK_BYTES = 16 * 1024 };

// A chunk is checked on its own, so it must not end within an integer.
size_t rs_transfer_chunk_bytes(const rs_operand *operand) {
  const size_t unit = operand->moduli ? 1 : operand->shape[operand->rank - 1] * operand->word_bytes;
  return (CHUNK_BYTES + unit - 1) / unit * unit;
}

size_t rs_transfer_chunk_count(const rs_bundle *bundle, const struct rs_span *spans, size_t count) {
  size_t chunks = 0;
  for (const struct rs_span *span = spans; span < spans + count; ++span)
    chunks +=
        (span->end - span->start - 1) / rs_transfer_chunk_bytes(&bundle->operands[span->operand]) +
        1;
  return chunks;
}

// `end` may lie beyond the span.
static bool copy_chunks(const rs_bundle *bundle, const struct rs_span *span, size_t first,
                        size_t end) {
  const rs_operand *operand = &bundle->operands[span->operand];
  const size_t chunk = rs_transfer_chunk_bytes(operand);
  const size_t start = span->start + first * chunk;
  const size_t stop = span->end - span->start < end * chunk ? span->end : span->start + end * chunk;
  char *to = span->to ? span->to + first * chunk : NULL;
  if (span->is_for_gpu && rs_can_bypass_cache(operand))
    return rs_copy_bypassing_cache(operand, to, span->from, start, stop);
  if (to)
    memcpy(to, span->from + start, stop - start);
  return span->operand >= bundle->input_count ||
         rs_residues_are_reduced(operand, span->from, start / operand->word_bytes,
                                 stop / operand->word_bytes);
}

bool rs_transfer(const rs_bundle *bundle, const struct rs_span *spans, size_t first, size_t end) {
  bool is_reduced = true;
  for (size_t before = 0; before < end; ++spans) {
    const size_t after = before + rs_transfer_chunk_count(bundle, spans, 1);
    if (first < after)
      is_reduced &= copy_chunks(bundle, spans, first > before ? first - before : 0, end - before);
    before = after;
  }
  return is_reduced;
}

rs_status rs_transfer_refuse(const rs_bundle *bundle, const struct rs_span *spans, size_t count) {
  for (const struct rs_span *span = spans; span < spans + count; ++span)
    if (span->operand < bundle->input_count)
      RS_TRY(rs_residues_check(&bundle->operands[span->operand], span->operand, span->from));
  return RS_FAIL(RS_INVALID_ARGUMENT, "an input was changed while it was being copied");
}
