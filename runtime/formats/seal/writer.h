// Writes a file whose size is known beforehand, and compresses it at the end.
#ifndef RINGSMITH_SEAL_WRITER_H
#define RINGSMITH_SEAL_WRITER_H

#include "record.h"

struct rs_writer {
  rs_seal_format format;
  unsigned char *bytes;
  size_t size; // so far
};

// `size` is that of the whole uncompressed record, header included. If this succeeds the caller
// puts exactly that record, then calls rs_writer_close.
rs_status rs_writer_open(struct rs_writer *writer, rs_seal_format format, size_t size);
rs_status rs_writer_close(struct rs_writer *writer, void **out_data, size_t *out_size);

void rs_writer_put(struct rs_writer *writer, const void *bytes, size_t size);
void rs_writer_put_byte(struct rs_writer *writer, uint8_t byte);
void rs_writer_put_word(struct rs_writer *writer, uint64_t word);
// Starts a record of `size` bytes, header included.
void rs_writer_put_header(struct rs_writer *writer, size_t size);
// Puts a whole record: the count, then the words.
void rs_writer_put_array(struct rs_writer *writer, const uint64_t *words, size_t count);

// Checks and clears the arguments that all public writers share.
#define RS_REQUIRE_OUTPUT(out_data, out_size)                                                      \
  do {                                                                                             \
    RS_REQUIRE(out_data);                                                                          \
    RS_REQUIRE(out_size);                                                                          \
    *(out_data) = NULL;                                                                            \
    *(out_size) = 0;                                                                               \
  } while (0)

#endif
