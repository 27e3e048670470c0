#include "body.h"

#include <limits.h>
#include <string.h>

// A zstd stream says how large a window to allocate. SEAL uses 2 MiB, and zstd's level 19 uses 8.
enum { MAX_WINDOW_LOG = 23 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

rs_status rs_body_open(struct rs_body *body, rs_seal_compression compression, const void *data,
                       size_t size) {
  body->compression = compression;
  body->next = data;
  body->left = size;
  if (compression == RS_SEAL_ZLIB && inflateInit(&body->zlib) != Z_OK)
    return RS_FAIL_HOST_MEMORY();
  if (compression == RS_SEAL_ZSTD) {
    body->zstd = ZSTD_createDStream();
    if (!body->zstd)
      return RS_FAIL_HOST_MEMORY();
    ZSTD_DCtx_setParameter(body->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
  }
  return RS_OK;
}

void rs_body_close(struct rs_body *body) {
  if (body->compression == RS_SEAL_ZLIB)
    inflateEnd(&body->zlib);
  ZSTD_freeDStream(body->zstd);
}

// What one call of a decoder did.
struct progress {
  size_t taken, given;
};

static rs_status copy(struct rs_body *body, void *out_bytes, size_t size, struct progress *out) {
  out->taken = out->given = smaller(size, body->left);
  memcpy(out_bytes, body->next, out->given);
  body->has_ended = out->taken == body->left;
  return RS_OK;
}

static rs_status decode_zlib(struct rs_body *body, void *out_bytes, size_t size,
                             struct progress *out) {
  z_stream *stream = &body->zlib;
  stream->next_in = body->next;
  stream->avail_in = (uInt)smaller(body->left, UINT_MAX);
  stream->next_out = out_bytes;
  stream->avail_out = (uInt)smaller(size, UINT_MAX);
  const int result = inflate(stream, Z_NO_FLUSH);
  if (result == Z_MEM_ERROR)
    return RS_FAIL_HOST_MEMORY();
  if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
    return RS_FAIL_DAMAGED("zlib says: %s", stream->msg ? stream->msg : zError(result));
  out->taken = (size_t)(stream->next_in - body->next);
  out->given = (size_t)(stream->next_out - (Bytef *)out_bytes);
  body->has_ended = result == Z_STREAM_END;
  return RS_OK;
}

static rs_status decode_zstd(struct rs_body *body, void *out_bytes, size_t size,
                             struct progress *out) {
  ZSTD_inBuffer input = {.src = body->next, .size = body->left};
  ZSTD_outBuffer output = {.dst = out_bytes, .size = size};
  const size_t result = ZSTD_decompressStream(body->zstd, &output, &input);
  if (ZSTD_isError(result))
    return RS_FAIL_DAMAGED("zstd says: %s", ZSTD_getErrorName(result));
  *out = (struct progress){input.pos, output.pos};
  body->has_ended = result == 0;
  return RS_OK;
}

rs_status rs_body_read(struct rs_body *body, void *out_bytes, size_t size, size_t *out_size) {
  static rs_status (*const decoders[])(struct rs_body *, void *, size_t, struct progress *) = {
      [RS_SEAL_UNCOMPRESSED] = copy,
      [RS_SEAL_ZLIB] = decode_zlib,
      [RS_SEAL_ZSTD] = decode_zstd,
  };
  for (*out_size = 0; *out_size < size && !body->has_ended;) {
    struct progress progress;
    RS_TRY(decoders[body->compression](body, (char *)out_bytes + *out_size, size - *out_size,
                                       &progress));
    if (progress.taken == 0 && progress.given == 0 && !body->has_ended)
      return RS_FAIL_CUT_SHORT("its compressed stream does not end");
    body->next += progress.taken;
    body->left -= progress.taken;
    *out_size += progress.given;
  }
  return RS_OK;
}
