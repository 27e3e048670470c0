#include "transfer.h"

#include "pool.h"
#include "residues.h"

#include <stdatomic.h>
#include <string.h>

enum {
  PIECE_BYTES = 64 * 1024,
  // Waking the threads takes about as long as copying this much.
  LEAST_SHARED_BYTES = 512 * 1024,
};

struct transfer {
  const rs_bundle *bundle;
  void *const *to;
  void *const *from;
  size_t first, end;
  _Atomic size_t next_piece;
  atomic_bool has_unreduced;
};

static size_t piece_count(const struct transfer *transfer, size_t operand) {
  const size_t bytes = transfer->bundle->operands[operand].bytes;
  return transfer->to[operand] ? (bytes + PIECE_BYTES - 1) / PIECE_BYTES : 0;
}

static void copy_piece(struct transfer *transfer, size_t index, size_t piece) {
  const rs_operand *operand = &transfer->bundle->operands[index];
  const size_t start = piece * PIECE_BYTES;
  const size_t end = operand->bytes - start < PIECE_BYTES ? operand->bytes : start + PIECE_BYTES;
  char *to = transfer->to[index];
  memcpy(to + start, (const char *)transfer->from[index] + start, end - start);
  if (index < transfer->bundle->input_count &&
      !rs_residues_are_reduced(operand, to, start / operand->word_bytes, end / operand->word_bytes))
    atomic_store(&transfer->has_unreduced, true);
}

// The pieces of all the operands are numbered through, and each thread takes the next.
static void copy_pieces(void *context, size_t thread) {
  (void)thread;
  struct transfer *transfer = context;
  size_t operand = transfer->first, skipped = 0;
  for (;;) {
    const size_t piece = atomic_fetch_add_explicit(&transfer->next_piece, 1, memory_order_relaxed);
    while (operand < transfer->end && piece - skipped >= piece_count(transfer, operand))
      skipped += piece_count(transfer, operand++);
    if (operand == transfer->end)
      return;
    copy_piece(transfer, operand, piece - skipped);
  }
}

rs_status rs_transfer(struct rs_pool *pool, const rs_bundle *bundle, void *const *to,
                      void *const *from, size_t first, size_t end) {
  struct transfer transfer = {.bundle = bundle, .to = to, .from = from, .first = first, .end = end};
  size_t pieces = 0;
  for (size_t i = first; i < end; ++i)
    pieces += piece_count(&transfer, i);
  if (pieces > LEAST_SHARED_BYTES / PIECE_BYTES)
    rs_pool_run(pool, copy_pieces, &transfer);
  else
    copy_pieces(&transfer, 0);
  for (size_t i = first; atomic_load(&transfer.has_unreduced) && i < end; ++i)
    if (to[i] && i < bundle->input_count)
      RS_TRY(rs_residues_check(&bundle->operands[i], i, to[i]));
  return RS_OK;
}
