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
  const struct rs_transfer *transfer;
  _Atomic size_t next_piece;
  atomic_bool has_unreduced;
};

// A piece is checked on its own, so it must not end within an integer.
static size_t piece_bytes(const rs_operand *operand) {
  const size_t unit = operand->moduli ? 1 : operand->shape[operand->rank - 1] * operand->word_bytes;
  return (PIECE_BYTES + unit - 1) / unit * unit;
}

static size_t piece_count(const struct rs_transfer *transfer, size_t index) {
  const rs_operand *operand = &transfer->bundle->operands[index];
  return transfer->to[index] ? (operand->bytes - 1) / piece_bytes(operand) + 1 : 0;
}

// Says whether the piece is fit for a kernel.
static bool copy_piece(const struct rs_transfer *transfer, size_t index, size_t piece) {
  const rs_operand *operand = &transfer->bundle->operands[index];
  const size_t size = piece_bytes(operand);
  const size_t start = piece * size;
  const size_t end = operand->bytes - start < size ? operand->bytes : start + size;
  char *to = transfer->to[index];
  const char *from = transfer->from[index];
  if (transfer->is_for_bus && rs_can_stream(operand))
    return rs_stream(operand, to, from, start, end);
  if (to != from)
    memcpy(to + start, from + start, end - start);
  return index >= transfer->bundle->input_count ||
         rs_residues_are_reduced(operand, to, start / operand->word_bytes,
                                 end / operand->word_bytes);
}

// The pieces of all the operands are numbered through, and each thread takes the next.
static void copy_pieces(void *context, size_t thread) {
  (void)thread;
  struct progress *progress = context;
  const struct rs_transfer *transfer = progress->transfer;
  size_t operand = transfer->first, skipped = 0;
  for (;;) {
    const size_t piece = atomic_fetch_add_explicit(&progress->next_piece, 1, memory_order_relaxed);
    while (operand < transfer->end && piece - skipped >= piece_count(transfer, operand))
      skipped += piece_count(transfer, operand++);
    if (operand == transfer->end)
      return;
    if (!copy_piece(transfer, operand, piece - skipped))
      atomic_store(&progress->has_unreduced, true);
  }
}

rs_status rs_transfer_run(const struct rs_transfer *transfer, struct rs_pool *pool) {
  struct progress progress = {.transfer = transfer};
  size_t pieces = 0;
  for (size_t i = transfer->first; i < transfer->end; ++i)
    pieces += piece_count(transfer, i);
  if (pieces > LEAST_SHARED_BYTES / PIECE_BYTES)
    rs_pool_run(pool, copy_pieces, &progress);
  else
    copy_pieces(&progress, 0);
  if (atomic_load(&progress.has_unreduced))
    for (size_t i = transfer->first; i < transfer->end; ++i)
      if (transfer->to[i])
        RS_TRY(rs_residues_check(&transfer->bundle->operands[i], i, transfer->to[i]));
  return RS_OK;
}
