#include "cereal.h"

#include <stdlib.h>
#include <string.h>

void rs_cereal_versions(struct rs_cereal *archive, uint32_t kind, size_t count) {
  for (size_t i = 0; i < count && !(archive->versioned >> kind & 1); ++i)
    rs_cursor_expect(archive->cursor, rs_cursor_word(archive->cursor, 4) <= 1, "a class's version");
  archive->versioned |= UINT32_C(1) << kind;
}

const char *rs_cereal_type(struct rs_cereal *archive, const char *const *known) {
  struct rs_cursor *cursor = archive->cursor;
  const uint64_t number = rs_cursor_word(cursor, 4);
  if (number == 0)
    return NULL;
  if (number <= archive->name_count) {
    while (*known && *known != archive->names[number - 1])
      ++known;
    return rs_cursor_expect(cursor, *known, "a type") ? *known : NULL;
  }
  const bool is_next = number == (RS_CEREAL_NEW | (archive->name_count + 1));
  rs_cursor_expect(cursor, is_next && archive->name_count < RS_CEREAL_MAX_NAMES, "a type");
  const uint64_t length = rs_cursor_word(cursor, 8);
  const uint8_t *name = rs_cursor_take(cursor, length);
  while (name && *known && (strlen(*known) != length || memcmp(*known, name, length) != 0))
    ++known;
  if (!rs_cursor_expect(cursor, *known, "a type's name"))
    return NULL;
  archive->names[archive->name_count++] = *known;
  return *known;
}

void rs_cereal_declared_type(struct rs_cereal *archive) {
  rs_cursor_expect(archive->cursor, rs_cursor_word(archive->cursor, 4) == RS_CEREAL_DECLARED_TYPE,
                   "a type");
}

bool rs_cereal_shared(struct rs_cereal *archive, uint32_t kind, uint32_t value) {
  struct rs_cursor *cursor = archive->cursor;
  const uint64_t number = rs_cursor_word(cursor, 4);
  if (number >= 1 && number <= archive->object_count) {
    const struct rs_cereal_object earlier = archive->objects[number - 1];
    rs_cursor_expect(cursor, earlier.kind == kind && earlier.value == value, "a pointer");
    return false;
  }
  if (!rs_cursor_expect(cursor, number == RS_CEREAL_NEW + archive->object_count + 1, "a pointer"))
    return false;
  if (archive->object_count == archive->capacity) {
    archive->capacity = 2 * archive->capacity + 64;
    struct rs_cereal_object *grown = realloc(archive->objects, archive->capacity * sizeof *grown);
    if (!grown) {
      cursor->status = RS_FAIL_HOST_MEMORY();
      return false;
    }
    archive->objects = grown;
  }
  archive->objects[archive->object_count++] = (struct rs_cereal_object){kind, value};
  return true;
}

void rs_cereal_unshared(struct rs_cereal *archive, uint32_t kind) {
  rs_cursor_expect(archive->cursor, rs_cereal_shared(archive, kind, 0), "a pointer");
}

uint32_t rs_cereal_find(const struct rs_cereal *archive, uint32_t kind, uint32_t value) {
  for (size_t i = 0; i < archive->object_count; ++i)
    if (archive->objects[i].kind == kind && archive->objects[i].value == value)
      return (uint32_t)i + 1;
  return 0;
}
