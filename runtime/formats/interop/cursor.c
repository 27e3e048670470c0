#include "cursor.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are copied as they are");

bool rs_cursor_require(struct rs_cursor *cursor, bool holds, rs_status status, const char *format,
                       ...) {
  if (cursor->status == RS_OK && !holds) {
    char text[RS_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cursor->status = RS_FAIL(status, "the %s file %s", cursor->library, text);
  }
  return cursor->status == RS_OK;
}

bool rs_cursor_expect(struct rs_cursor *cursor, bool holds, const char *what) {
  return rs_cursor_require(cursor, holds, RS_INVALID_FILE, "%s: %s is wrong, before byte %zu",
                           cursor->damaged, what, cursor->at);
}

bool rs_cursor_has(struct rs_cursor *cursor, uint64_t bytes) {
  return rs_cursor_require(cursor, bytes <= cursor->size - cursor->at, RS_INVALID_FILE,
                           "is cut short or %s: it ends after %zu bytes",
                           cursor->damaged + strlen("is "), cursor->size);
}

const uint8_t *rs_cursor_take(struct rs_cursor *cursor, uint64_t bytes) {
  if (!rs_cursor_has(cursor, bytes))
    return NULL;
  cursor->at += bytes;
  return cursor->data + cursor->at - bytes;
}

uint64_t rs_cursor_word(struct rs_cursor *cursor, size_t bytes) {
  uint64_t word = 0;
  const uint8_t *source = rs_cursor_take(cursor, bytes);
  if (source)
    memcpy(&word, source, bytes);
  return word;
}

uint64_t rs_cursor_peek(const struct rs_cursor *cursor, size_t ahead, size_t bytes) {
  if (ahead + bytes > cursor->size - cursor->at)
    return UINT64_MAX;
  uint64_t word = 0;
  memcpy(&word, cursor->data + cursor->at + ahead, bytes);
  return word;
}

bool rs_cursor_match(struct rs_cursor *cursor, const char *text) {
  const size_t length = strlen(text);
  if (cursor->status != RS_OK || length > cursor->size - cursor->at ||
      memcmp(cursor->data + cursor->at, text, length) != 0)
    return false;
  cursor->at += length;
  return true;
}

uint64_t *rs_cursor_allocate(struct rs_cursor *cursor, size_t words) {
  if (!rs_cursor_has(cursor, words * sizeof(uint64_t)))
    return NULL;
  uint64_t *memory = malloc(words * sizeof *memory);
  if (!memory)
    cursor->status = RS_FAIL_HOST_MEMORY();
  return memory;
}

rs_status rs_cursor_finish(struct rs_cursor *cursor) {
  rs_cursor_require(cursor, cursor->at == cursor->size, RS_INVALID_FILE,
                    "%s: %zu bytes follow its end", cursor->damaged, cursor->size - cursor->at);
  return cursor->status;
}

uint8_t *rs_output_extend(struct rs_output *output, size_t bytes) {
  output->size += bytes;
  return output->data ? output->data + output->size - bytes : NULL;
}

void rs_output_bytes(struct rs_output *output, const void *data, size_t bytes) {
  uint8_t *target = rs_output_extend(output, bytes);
  if (target)
    memcpy(target, data, bytes);
}

void rs_output_word(struct rs_output *output, uint64_t word, size_t bytes) {
  rs_output_bytes(output, &word, bytes);
}
