#include "writer.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

rs_status rs_writer_open(struct rs_writer *writer, rs_seal_format format, size_t size) {
  if (format.major_version != RS_RECORD_MAJOR_VERSION)
    return RS_FAIL(RS_INVALID_ARGUMENT, "cannot write SEAL version %u.%u; only 4.x is supported",
                   format.major_version, format.minor_version);
  if ((unsigned)format.compression > RS_SEAL_ZSTD)
    return RS_FAIL(RS_INVALID_ARGUMENT, "compression %u is unknown", format.compression);
  *writer = (struct rs_writer){.format = format, .bytes = malloc(size)};
  return writer->bytes ? RS_OK : RS_FAIL_HOST_MEMORY();
}

// Given room for the worst case, the compressors fail only for lack of memory.
static rs_status compress_record(const struct rs_writer *writer, void **out_data,
                                 size_t *out_size) {
  const bool is_zlib = writer->format.compression == RS_SEAL_ZLIB;
  const unsigned char *body = writer->bytes + RS_HEADER_BYTES;
  const size_t body_bytes = writer->size - RS_HEADER_BYTES;
  size_t size = is_zlib ? compressBound(body_bytes) : ZSTD_compressBound(body_bytes);
  unsigned char *bytes = malloc(RS_HEADER_BYTES + size);
  if (!bytes)
    return RS_FAIL_HOST_MEMORY();
  bool has_failed;
  if (is_zlib) {
    has_failed = compress(bytes + RS_HEADER_BYTES, &size, body, body_bytes) != Z_OK;
  } else {
    size = ZSTD_compress(bytes + RS_HEADER_BYTES, size, body, body_bytes, ZSTD_CLEVEL_DEFAULT);
    has_failed = ZSTD_isError(size);
  }
  if (has_failed) {
    free(bytes);
    return RS_FAIL_HOST_MEMORY();
  }

  struct rs_record_header header;
  memcpy(&header, writer->bytes, sizeof header);
  header.compression = (uint8_t)writer->format.compression;
  header.size = RS_HEADER_BYTES + size;
  *out_data = memcpy(bytes, &header, sizeof header);
  *out_size = header.size;
  return RS_OK;
}

rs_status rs_writer_close(struct rs_writer *writer, void **out_data, size_t *out_size) {
  if (writer->format.compression == RS_SEAL_UNCOMPRESSED) {
    *out_data = writer->bytes;
    *out_size = writer->size;
    return RS_OK;
  }
  const rs_status status = compress_record(writer, out_data, out_size);
  free(writer->bytes);
  return status;
}

void rs_writer_put(struct rs_writer *writer, const void *bytes, size_t size) {
  if (size != 0)
    memcpy(writer->bytes + writer->size, bytes, size);
  writer->size += size;
}

void rs_writer_put_byte(struct rs_writer *writer, uint8_t byte) {
  rs_writer_put(writer, &byte, sizeof byte);
}

void rs_writer_put_word(struct rs_writer *writer, uint64_t word) {
  rs_writer_put(writer, &word, sizeof word);
}

void rs_writer_put_header(struct rs_writer *writer, size_t size) {
  const struct rs_record_header header = {
      .magic = RS_RECORD_MAGIC,
      .header_bytes = RS_HEADER_BYTES,
      .major_version = writer->format.major_version,
      .minor_version = writer->format.minor_version,
      .size = size,
  };
  rs_writer_put(writer, &header, sizeof header);
}

void rs_writer_put_array(struct rs_writer *writer, const uint64_t *words, size_t count) {
  rs_writer_put_header(writer, rs_record_array_bytes(count));
  rs_writer_put_word(writer, count);
  rs_writer_put(writer, words, count * sizeof *words);
}
