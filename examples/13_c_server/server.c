// Multiplies a SEAL client's x by its y, moves the slots one place left, and goes down a level.
// It needs no Python, LLVM, CUDA toolkit or SEAL, and no file but the client's.
#include "multiply.h"
#include "rotate.h"
#include "shrink.h"

#include <ringsmith_seal.h>

#include <stdio.h>
#include <stdlib.h>

#define EXTENT(array) (sizeof(array) / sizeof *(array))

static const rs_seal_parameters parameters = MULTIPLY_SEAL_PARAMETERS;
static const uint64_t one_step_left = 3; // as a Galois element

static multiply_output0 product;
static rotate_output0 rotated;
static shrink_output0 answer;

static _Noreturn void fail(const char *what, const char *why) {
  fprintf(stderr, "error: %s: %s\n", what, why);
  exit(EXIT_FAILURE);
}

static void check(rs_status status, const char *what) {
  if (status != RS_OK)
    fail(what, rs_error_message());
}

static void check_file(rs_status status, const char *path) {
  if (status != RS_OK)
    fail(path, rs_seal_error_message());
}

static void *read_file(const char *path, size_t *out_size) {
  FILE *file = fopen(path, "rb");
  const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  void *data = size < 0 ? NULL : malloc((size_t)size + 1);
  if (!data || fseek(file, 0, SEEK_SET) != 0 || fread(data, 1, (size_t)size, file) != (size_t)size)
    fail(path, "cannot read it");
  fclose(file);
  *out_size = (size_t)size;
  return data;
}

static rs_seal_ciphertext read_ciphertext(const char *path) {
  size_t size;
  void *data = read_file(path, &size);
  rs_seal_ciphertext ciphertext;
  check_file(rs_seal_read_ciphertext(&parameters, data, size, &ciphertext), path);
  free(data);
  // The client chose the level and the parts, and so the size of the array.
  if (ciphertext.parts != EXTENT(product.words) || ciphertext.limbs != EXTENT(product.words[0]) ||
      ciphertext.is_ntt)
    fail(path, "it is not shaped like a fresh ciphertext");
  return ciphertext;
}

static void write_ciphertext(const char *path, const rs_seal_ciphertext *ciphertext) {
  void *data;
  size_t size;
  check_file(rs_seal_write_ciphertext(&parameters, ciphertext, &data, &size), path);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
    fail(path, "cannot write it");
  rs_seal_free(data);
}

static void compute(const multiply_input0 *x, const multiply_input1 *y,
                    const multiply_input2 *relin_key, const rotate_input1 *galois_key) {
  multiply_program multiply;
  rotate_program rotate;
  shrink_program shrink;
  check(multiply_load(NULL, NULL, &multiply), "loading");
  check(rotate_load(NULL, NULL, &rotate), "loading");
  check(shrink_load(NULL, NULL, &shrink), "loading");

  check(multiply_run(&multiply, x, y, relin_key, &product), "multiplying");
  check(rotate_run(&rotate, (rotate_input0 *)&product, galois_key, &rotated), "rotating");
  check(shrink_run(&shrink, (shrink_input0 *)&rotated, &answer), "switching the modulus");

  shrink_unload(&shrink);
  rotate_unload(&rotate);
  multiply_unload(&multiply);
}

int main(int count, char **arguments) {
  if (count != 6)
    fail("usage", "server X Y RELIN_KEY GALOIS_KEYS ANSWER");
  const rs_seal_ciphertext x = read_ciphertext(arguments[1]), y = read_ciphertext(arguments[2]);

  size_t size;
  void *data = read_file(arguments[3], &size);
  rs_seal_relin_key relin;
  check_file(rs_seal_read_relin_key(&parameters, data, size, &relin), arguments[3]);
  free(data);

  data = read_file(arguments[4], &size);
  rs_seal_galois_keys galois;
  check_file(rs_seal_read_galois_keys(&parameters, data, size, &one_step_left, 1, &galois),
             arguments[4]);
  free(data);

  compute((void *)x.residues, (void *)y.residues, (void *)relin.residues,
          (void *)galois.keys[0].residues);

  rs_seal_ciphertext result = x; // in the version and compression that the client used
  result.limbs = EXTENT(answer.words[0]);
  result.residues = (uint64_t *)&answer;
  write_ciphertext(arguments[5], &result);

  rs_seal_free(galois.keys[0].residues);
  rs_seal_free(galois.keys);
  rs_seal_free(relin.residues);
  rs_seal_free(y.residues);
  rs_seal_free(x.residues);
  return EXIT_SUCCESS;
}
