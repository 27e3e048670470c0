// The body of a Ciphertext record, which is also each digit of a key.
#ifndef RINGSMITH_SEAL_CIPHERTEXT_H
#define RINGSMITH_SEAL_CIPHERTEXT_H

#include "limbs.h"
#include "writer.h"

// Reads what comes before the residues, and checks it against the parameters. Any prefix of the
// moduli passes as a level.
rs_status rs_ciphertext_read_fields(struct rs_reader *reader, const rs_seal_parameters *parameters,
                                    rs_seal_ciphertext *out_fields);

// Appends the residues. Unless they are wanted, a seed is only checked, and its part is left out.
rs_status rs_ciphertext_read_residues(struct rs_reader *reader,
                                      const rs_seal_parameters *parameters,
                                      const rs_seal_ciphertext *fields, bool are_wanted,
                                      struct rs_words *words);

// The size of the record, for this many residues.
size_t rs_ciphertext_bytes(size_t count);
// Puts the whole record, unchecked.
void rs_ciphertext_put(struct rs_writer *writer, const rs_seal_parameters *parameters,
                       const rs_seal_ciphertext *ciphertext);

#endif
