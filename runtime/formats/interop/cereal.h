// The rules of cereal's portable binary archives, which OpenFHE writes.
//
// A class's version comes before its first object only. A shared pointer is a number, with bit 31
// set if the object follows; otherwise it refers to an earlier one. A pointer to a class with
// virtual functions has a number for its type before that, and the type's name if it is new.
#ifndef RINGSMITH_INTEROP_CEREAL_H
#define RINGSMITH_INTEROP_CEREAL_H

#include "cursor.h"

#define RS_CEREAL_NEW UINT32_C(0x80000000)
#define RS_CEREAL_DECLARED_TYPE UINT32_C(0x40000000)

enum { RS_CEREAL_MAX_NAMES = 8 };

struct rs_cereal_object {
  uint32_t kind;  // a class, by the caller's numbers
  uint32_t value; // whatever the caller must remember of it
};

struct rs_cereal {
  struct rs_cursor *cursor;
  uint32_t versioned; // a bit for each class whose version has been read
  size_t name_count, object_count, capacity;
  const char *names[RS_CEREAL_MAX_NAMES];
  struct rs_cereal_object *objects; // which the caller frees
};

// Reads the versions of a class and of its bases, `count` in all, if this is its first object.
void rs_cereal_versions(struct rs_cereal *archive, uint32_t kind, size_t count);

// Reads a pointer's type, and gives its entry of `known`, which ends with NULL. A null pointer
// gives NULL, and any other type fails.
const char *rs_cereal_type(struct rs_cereal *archive, const char *const *known);
void rs_cereal_declared_type(struct rs_cereal *archive);

// Reads a shared pointer, and gives whether its object follows. That is remembered with `value`. A
// reference to an earlier object must be to one of this kind and value.
bool rs_cereal_shared(struct rs_cereal *archive, uint32_t kind, uint32_t value);
// Reads a shared pointer whose object must follow.
void rs_cereal_unshared(struct rs_cereal *archive, uint32_t kind);
// The number of the first object of this kind and value, or 0.
uint32_t rs_cereal_find(const struct rs_cereal *archive, uint32_t kind, uint32_t value);

#endif
