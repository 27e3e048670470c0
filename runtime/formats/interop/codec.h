// Parameters that have been checked, and the conversion of limbs between a file and an operand.
#ifndef RINGSMITH_INTEROP_CODEC_H
#define RINGSMITH_INTEROP_CODEC_H

#include "cursor.h"
#include "numbers.h"
#include "ringsmith_interop.h"

enum { RS_MIN_DEGREE = 1 << 4, RS_MAX_DEGREE = 1 << 17, RS_MAX_PARTS = 3 };

struct rs_interop_codec {
  rs_interop_parameters parameters;
  struct rs_root roots[RS_INTEROP_MAX_MODULI];
  uint64_t plain_root; // the least one, or 0 if the plain modulus gives no slots
  uint32_t reversed[]; // each index below n, with its bits reversed
};

// What is wrong with the parameters, or NULL.
const char *rs_fault_of_parameters(const rs_interop_parameters *parameters);
// What is wrong with a ciphertext's fields, apart from its residues, or NULL.
const char *rs_fault_of_ciphertext(const rs_interop_parameters *parameters,
                                   const rs_interop_ciphertext *ciphertext);

// Reads the n residues under modulus `index`, checks them, and maps X to X^element. Given no
// `out_limb`, it only moves past them.
void rs_limb_read(const rs_interop_codec *codec, struct rs_cursor *cursor, size_t index,
                  uint64_t element, uint64_t *out_limb);
void rs_limb_write(const rs_interop_codec *codec, struct rs_output *output, size_t index,
                   const uint64_t *limb);

#endif
