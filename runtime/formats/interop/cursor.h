// Reading untrusted bytes, and writing bytes. Words are little-endian and unaligned.
//
// A cursor keeps its first failure, and reads only zeros after that. So a parser may go on to its
// end, as long as it checks each count before it loops or allocates by it.
#ifndef RINGSMITH_INTEROP_CURSOR_H
#define RINGSMITH_INTEROP_CURSOR_H

#include "status.h"

#include <stdbool.h>

struct rs_cursor {
  const uint8_t *data;
  size_t size, at;
  const char *library; // for messages
  const char *damaged; // the words for a file whose layout is wrong
  rs_status status;
};

// Each gives whether the cursor is still sound. Unless `holds`, the file is damaged, or else is
// sound but unsuitable. A message continues "the LIBRARY file ".
bool rs_cursor_expect(struct rs_cursor *cursor, bool holds, const char *what);
RS_PRINTF(4)
bool rs_cursor_require(struct rs_cursor *cursor, bool holds, rs_status status, const char *format,
                       ...);
// Whether this many bytes are left.
bool rs_cursor_has(struct rs_cursor *cursor, uint64_t bytes);

// The next bytes, or NULL.
const uint8_t *rs_cursor_take(struct rs_cursor *cursor, uint64_t bytes);
// An unsigned integer of up to 8 bytes.
uint64_t rs_cursor_word(struct rs_cursor *cursor, size_t bytes);
// The same, `ahead` bytes from here, without moving or failing. It is UINT64_MAX past the end.
uint64_t rs_cursor_peek(const struct rs_cursor *cursor, size_t ahead, size_t bytes);
// Moves past `text` if that comes next.
bool rs_cursor_match(struct rs_cursor *cursor, const char *text);
// Room for words, once it is known that the file still has as many. NULL after a failure.
uint64_t *rs_cursor_allocate(struct rs_cursor *cursor, size_t words);
// The status, which is a failure if bytes are left.
rs_status rs_cursor_finish(struct rs_cursor *cursor);

// A writer runs twice: first with no data, which only counts the bytes.
struct rs_output {
  uint8_t *data;
  size_t size;
};

// Room for the next bytes, or NULL while counting.
uint8_t *rs_output_extend(struct rs_output *output, size_t bytes);
void rs_output_bytes(struct rs_output *output, const void *data, size_t bytes);
void rs_output_word(struct rs_output *output, uint64_t word, size_t bytes);

#endif
