#include "reader.h"

#include <string.h>

static rs_status check_version(const struct rs_record_header *header) {
  if (header->major_version != RS_RECORD_MAJOR_VERSION)
    return RS_FAIL(RS_INVALID_FILE, "the SEAL file is of version %u.%u; only 4.x is supported",
                   header->major_version, header->minor_version);
  return RS_OK;
}

static rs_status read_header(const void *data, size_t size, struct rs_record_header *out_header) {
  if (size == 0)
    return RS_FAIL(RS_INVALID_FILE, "not a SEAL file: it is empty");
  RS_REQUIRE(data);
  *out_header = (struct rs_record_header){.magic = RS_RECORD_MAGIC};
  memcpy(out_header, data, size < RS_HEADER_BYTES ? size : RS_HEADER_BYTES);
  if (out_header->magic != RS_RECORD_MAGIC)
    return RS_FAIL(RS_INVALID_FILE, "not a SEAL file: it lacks SEAL's signature");
  if (size < RS_HEADER_BYTES)
    return RS_FAIL_CUT_SHORT("its %zu bytes end in the header", size);
  if (out_header->header_bytes == 0)
    return RS_FAIL(RS_INVALID_FILE,
                   "the SEAL file seems to be of version 3.4; only 4.x is supported");
  RS_TRY(check_version(out_header));
  if (!rs_record_is_header(out_header) || out_header->size < RS_HEADER_BYTES)
    return RS_FAIL_DAMAGED("its header is not valid");
  if (out_header->compression > RS_SEAL_ZSTD)
    return RS_FAIL_DAMAGED("its compression, %u, is unknown", out_header->compression);
  if (size < out_header->size)
    return RS_FAIL_CUT_SHORT("it has %zu of %" PRIu64 " bytes", size, out_header->size);
  if (size > out_header->size)
    return RS_FAIL_TRAILING("it has %zu, but its header says %" PRIu64, size, out_header->size);
  return RS_OK;
}

static rs_status start(struct rs_reader *reader, const char *data, size_t size, enum rs_kind kind) {
  struct rs_record_header header;
  RS_TRY(read_header(data, size, &header));
  reader->format = (rs_seal_format){header.major_version, header.minor_version, header.compression};
  RS_TRY(
      rs_body_open(&reader->body, header.compression, data + sizeof header, size - sizeof header));
  RS_TRY(rs_body_read(&reader->body, reader->prefix, sizeof reader->prefix, &reader->prefix_bytes));
  return rs_kind_check(kind, reader->prefix, reader->prefix_bytes);
}

rs_status rs_reader_open(struct rs_reader *reader, const void *data, size_t size,
                         enum rs_kind kind) {
  *reader = (struct rs_reader){.file_bytes = size};
  const rs_status status = start(reader, data, size, kind);
  return status == RS_OK ? RS_OK : rs_reader_close(reader, status);
}

static rs_status check_end(struct rs_reader *reader) {
  char byte;
  size_t extra;
  RS_TRY(rs_body_read(&reader->body, &byte, 1, &extra));
  if (extra != 0 || reader->position < reader->prefix_bytes)
    return RS_FAIL_TRAILING("its body goes on after the object");
  if (reader->body.left != 0)
    return RS_FAIL_TRAILING("%zu follow its compressed stream", reader->body.left);
  return RS_OK;
}

rs_status rs_reader_close(struct rs_reader *reader, rs_status status) {
  if (status == RS_OK)
    status = check_end(reader);
  rs_body_close(&reader->body);
  return status;
}

rs_status rs_reader_read(struct rs_reader *reader, void *out_bytes, size_t size) {
  size_t ahead = 0, rest;
  if (reader->position < reader->prefix_bytes) {
    ahead = reader->prefix_bytes - reader->position;
    ahead = ahead < size ? ahead : size;
    memcpy(out_bytes, reader->prefix + reader->position, ahead);
  }
  RS_TRY(rs_body_read(&reader->body, (char *)out_bytes + ahead, size - ahead, &rest));
  reader->position += ahead + rest;
  if (ahead + rest < size)
    return RS_FAIL_CUT_SHORT("its body ends after %" PRIu64 " bytes, inside the object",
                             reader->position);
  return RS_OK;
}

rs_status rs_reader_enter(struct rs_reader *reader, uint64_t *out_end) {
  const uint64_t start = reader->position;
  struct rs_record_header header;
  RS_READ(reader, header);
  if (!rs_record_is_header(&header) || header.compression != RS_SEAL_UNCOMPRESSED)
    return RS_FAIL_DAMAGED("no uncompressed record starts at byte %" PRIu64 " of its body", start);
  *out_end = start + header.size;
  return check_version(&header);
}

rs_status rs_reader_leave(const struct rs_reader *reader, uint64_t end) {
  if (reader->position != end)
    return RS_FAIL_DAMAGED("the record that ends at byte %" PRIu64
                           " of its body states another size",
                           reader->position);
  return RS_OK;
}
