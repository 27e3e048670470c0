#include "transfer.h"

#include "pool.h"
#include "residues.h"
#include "streaming.h"

#include <stdatomic.h>
#include <string.h>

enum {
  PIECE_BYTES = 64 * 1024,
  // Waking the threads takes about as long as copying this much.
  LEAST_SHARED_BYTES = 512 * 1024,
};

struct progress {
  const rs_bundle *bundle;
  const struct rs_span *spans, *end;
  const struct rs_errand *errand;
  _Atomic size_t next_piece;
  atomic_bool has_unreduced;
};

// A piece is checked on its own, so it must not end within an integer.
size_t rs_transfer_grain(const rs_operand *operand) {
  const size_t unit = operand->moduli ? 1 : operand->shape[operand->rank - 1] * operand->word_bytes;
  return (PIECE_BYTES + unit - 1) / unit * unit;
}

static size_t piece_count(const rs_bundle *bundle, const struct rs_span *span) {
  return (span->end - span->start - 1) / rs_transfer_grain(&bundle->operands[span->operand]) + 1;
}

// Says whether the piece is fit for a kernel.
static bool copy_piece(const rs_bundle *bundle, const struct rs_span *span, size_t piece) {
  const rs_operand *operand = &bundle->operands[span->operand];
  const size_t size = rs_transfer_grain(operand);
  const size_t start = span->start + piece * size;
  const size_t end = span->end - start < size ? span->end : start + size;
  char *to = span->to ? span->to + piece * size : NULL;
  if ((span->is_for_bus || !to) && rs_can_stream(operand))
    return rs_stream(operand, to, span->from, start, end);
  if (to)
    memcpy(to, span->from + start, end - start);
  return span->operand >= bundle->input_count ||
         rs_residues_are_reduced(operand, span->from, start / operand->word_bytes,
                                 end / operand->word_bytes);
}

// The pieces of all the spans are numbered through, and each thread takes the next.
static void copy_pieces(void *context, size_t thread) {
  struct progress *progress = context;
  if (thread == 0 && progress->errand)
    progress->errand->run(progress->errand->context);
  const rs_bundle *bundle = progress->bundle;
  const struct rs_span *span = progress->spans, *end = progress->end;
  for (size_t skipped = 0;;) {
    const size_t piece = atomic_fetch_add_explicit(&progress->next_piece, 1, memory_order_relaxed);
    while (span < end && piece - skipped >= piece_count(bundle, span))
      skipped += piece_count(bundle, span++);
    if (span == end)
      return;
    if (!copy_piece(bundle, span, piece - skipped))
      atomic_store(&progress->has_unreduced, true);
  }
}

rs_status rs_transfer(const rs_bundle *bundle, const struct rs_span *spans, size_t count,
                      struct rs_pool *pool, const struct rs_errand *errand) {
  struct progress progress = {
      .bundle = bundle, .spans = spans, .end = spans + count, .errand = errand};
  size_t bytes = 0;
  for (size_t i = 0; i < count; ++i)
    bytes += spans[i].end - spans[i].start;
  if (bytes > LEAST_SHARED_BYTES)
    rs_pool_run(pool, copy_pieces, &progress);
  else
    copy_pieces(&progress, 0);
  if (!atomic_load(&progress.has_unreduced))
    return RS_OK;
  for (const struct rs_span *span = spans; span < progress.end; ++span)
    if (span->operand < bundle->input_count)
      RS_TRY(rs_residues_check(&bundle->operands[span->operand], span->operand, span->from));
  return RS_FAIL(RS_INVALID_ARGUMENT, "an input was changed while it was being copied");
}
