// Reads the fields and nested records of an untrusted file, in order.
#ifndef RINGSMITH_SEAL_READER_H
#define RINGSMITH_SEAL_READER_H

#include "body.h"
#include "kind.h"

struct rs_reader {
  rs_seal_format format;
  size_t file_bytes;
  struct rs_body body;
  unsigned char prefix[RS_KIND_PREFIX_BYTES]; // read ahead
  size_t prefix_bytes;
  uint64_t position; // in the inflated body
};

// Checks the header and the kind. rs_reader_close follows if it succeeds.
rs_status rs_reader_open(struct rs_reader *reader, const void *data, size_t size,
                         enum rs_kind kind);
// Returns `status` if that is a failure, and otherwise checks that nothing is left.
rs_status rs_reader_close(struct rs_reader *reader, rs_status status);

rs_status rs_reader_read(struct rs_reader *reader, void *out_bytes, size_t size);

#define RS_READ(reader, field) RS_TRY(rs_reader_read(reader, &(field), sizeof(field)))

// A nested record's size is never trusted: it is only compared with what was read.
rs_status rs_reader_enter(struct rs_reader *reader, uint64_t *out_end);
rs_status rs_reader_leave(const struct rs_reader *reader, uint64_t end);

#endif
