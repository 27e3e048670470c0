// What each library's reader and writer provide. They report failures through the cursor, and the
// caller frees what they have allocated.
#ifndef RINGSMITH_INTEROP_FORMAT_H
#define RINGSMITH_INTEROP_FORMAT_H

#include "key_list.h"

struct rs_format {
  const char *library, *damaged; // as in a cursor
  bool (*recognises)(struct rs_cursor start);
  void (*read_parameters)(struct rs_cursor *cursor, rs_interop_parameters *out_parameters);
  void (*read_ciphertext)(const rs_interop_codec *codec, struct rs_cursor *cursor,
                          rs_interop_ciphertext *out_ciphertext);
  void (*write_ciphertext)(const rs_interop_codec *codec, struct rs_cursor *request,
                           const rs_interop_ciphertext *ciphertext, struct rs_output *output);
  void (*read_keys)(const rs_interop_codec *codec, struct rs_cursor *cursor,
                    struct rs_key_list *list);
};

extern const struct rs_format rs_openfhe_format, rs_lattigo_format;

#endif
