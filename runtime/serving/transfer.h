// Copies and checks parts of operands in host memory. A transfer is a list of spans, cut into
// chunks that threads can take independently.
#ifndef RINGSMITH_RUNTIME_TRANSFER_H
#define RINGSMITH_RUNTIME_TRANSFER_H

#include "bundle.h"

#include <stdbool.h>

// The bytes [start, end) of an operand. `start` is a multiple of the operand's chunk size.
struct rs_span {
  size_t operand;
  const char *from; // the whole operand
  size_t start, end;
  char *to;        // where the byte `start` goes; without it, an input is only checked
  bool is_for_gpu; // only a GPU reads these bytes next; a copy is aligned to 64 bytes
};

size_t rs_transfer_chunk_bytes(const rs_operand *operand);
// The last chunk of a span may be short.
size_t rs_transfer_chunk_count(const rs_bundle *bundle, const struct rs_span *spans, size_t count);

// Copies the chunks [first, end), numbered through the spans. Returns whether the residues of the
// inputs among them are reduced.
bool rs_transfer(const rs_bundle *bundle, const struct rs_span *spans, size_t first, size_t end);
// Reports the first unreduced residue, after rs_transfer has returned false.
rs_status rs_transfer_refuse(const rs_bundle *bundle, const struct rs_span *spans, size_t count);

#endif
