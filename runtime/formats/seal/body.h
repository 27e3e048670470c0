// The body of a file as a stream of bytes. It inflates no more than it is asked for.
#ifndef RINGSMITH_SEAL_BODY_H
#define RINGSMITH_SEAL_BODY_H

#include "record.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

struct rs_body {
  rs_seal_compression compression;
  const unsigned char *next; // stored bytes
  size_t left;
  bool has_ended;
  z_stream zlib;
  ZSTD_DStream *zstd;
};

// Starts from zeroed memory. rs_body_close follows even if it fails.
rs_status rs_body_open(struct rs_body *body, rs_seal_compression compression, const void *data,
                       size_t size);
void rs_body_close(struct rs_body *body);

// Gives fewer than `size` bytes only at the end of the body.
rs_status rs_body_read(struct rs_body *body, void *out_bytes, size_t size, size_t *out_size);

#endif
