// Answers a Lattigo client. PARAMETERS is the file that the program was compiled for.
#include "score.h"

#include <ringsmith_interop.h>

#include <stdio.h>
#include <stdlib.h>

#define EXTENT(array) (sizeof(array) / sizeof *(array))

static const score_input0 *x;
static score_output0 y;

static void require(int holds, const char *message) {
  if (!holds) {
    fprintf(stderr, "error: %s\n", message);
    exit(EXIT_FAILURE);
  }
}

static void check(rs_status status, const char *(*message)(void)) {
  require(status == RS_OK, message());
}

struct file {
  void *data;
  size_t size;
};

static struct file contents(const char *path) {
  FILE *stream = fopen(path, "rb");
  require(stream && fseek(stream, 0, SEEK_END) == 0, "cannot open a file");
  const size_t size = (size_t)ftell(stream);
  void *data = malloc(size);
  require(data && fseek(stream, 0, SEEK_SET) == 0 && fread(data, 1, size, stream) == size,
          "cannot read a file");
  fclose(stream);
  return (struct file){data, size};
}

// Lattigo can make a key for fewer limbs, whose array is too short for an operand.
static const void *key(const rs_interop_keys *keys, uint64_t element) {
  const uint64_t *found = NULL;
  for (size_t i = 0; i < keys->count; ++i)
    if (keys->keys[i].element == element && keys->keys[i].limbs == EXTENT(x->words[0]))
      found = keys->keys[i].residues;
  require(found != NULL, "a key is missing or too short");
  return found;
}

int main(int count, char **arguments) {
  require(count == 5, "usage: server PARAMETERS REQUEST KEYS ANSWER");
  const struct file stated = contents(arguments[1]), request = contents(arguments[2]),
                    key_set = contents(arguments[3]);

  rs_interop_parameters parameters;
  rs_interop_codec *codec;
  check(rs_interop_read_parameters(stated.data, stated.size, &parameters),
        rs_interop_error_message);
  check(rs_interop_codec_create(&parameters, &codec), rs_interop_error_message);

  rs_interop_ciphertext ciphertext;
  rs_interop_keys keys;
  check(rs_interop_read_ciphertext(codec, request.data, request.size, &ciphertext),
        rs_interop_error_message);
  check(rs_interop_read_keys(codec, key_set.data, key_set.size, NULL, 0, &keys),
        rs_interop_error_message);
  require(ciphertext.parts == EXTENT(x->words) && ciphertext.limbs == EXTENT(x->words[0]) &&
              ciphertext.scale == SCORE_INPUT0_SCALE,
          "the request is not a fresh ciphertext");
  x = (const score_input0 *)ciphertext.residues;

  score_program score;
  check(score_load(NULL, NULL, &score), rs_error_message);
  check(score_run(&score, x, key(&keys, SCORE_INPUT1_GALOIS_ELEMENT),
                  key(&keys, SCORE_INPUT2_GALOIS_ELEMENT), key(&keys, SCORE_INPUT3_GALOIS_ELEMENT),
                  &y),
        rs_error_message);
  score_unload(&score);

  rs_interop_ciphertext result = ciphertext;
  result.limbs = EXTENT(y.words[0]);
  result.slots = parameters.n / 2;
  result.scale = SCORE_OUTPUT0_SCALE;
  result.residues = (uint64_t *)&y;
  struct file answer;
  check(rs_interop_write_ciphertext(codec, request.data, request.size, &result, &answer.data,
                                    &answer.size),
        rs_interop_error_message);
  FILE *stream = fopen(arguments[4], "wb");
  require(stream && fwrite(answer.data, 1, answer.size, stream) == answer.size &&
              fclose(stream) == 0,
          "cannot write the answer");

  rs_interop_free(answer.data);
  for (size_t i = 0; i < keys.count; ++i)
    rs_interop_free(keys.keys[i].residues);
  rs_interop_free(keys.keys);
  rs_interop_free(ciphertext.residues);
  rs_interop_codec_destroy(codec);
  free(key_set.data);
  free(request.data);
  free(stated.data);
  return EXIT_SUCCESS;
}
