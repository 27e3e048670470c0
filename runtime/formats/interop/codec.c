#include "codec.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MODULUS_BITS = 62, MAX_PLAIN_BITS = 60 };

static bool is_power_of_two(uint64_t x) { return x && !(x & (x - 1)); }

static bool has_roots(uint64_t q, size_t n) { return q % (2 * n) == 1 && rs_is_prime(q); }

const char *rs_fault_of_parameters(const rs_interop_parameters *parameters) {
  const size_t n = parameters->n, limbs = parameters->limbs;
  const bool is_lattigo = parameters->library == RS_INTEROP_LATTIGO;
  if (!is_lattigo && parameters->library != RS_INTEROP_OPENFHE)
    return "the library is not known";
  if (parameters->scales > RS_INTEROP_EXTENDED ||
      is_lattigo != (parameters->scales == RS_INTEROP_ANY_SCALE))
    return "the scales are not the library's";
  if (n < RS_MIN_DEGREE || n > RS_MAX_DEGREE || !is_power_of_two(n))
    return "N is not a power of two from 16 to 131072";
  if (limbs < 1 || limbs > RS_INTEROP_MAX_MODULI ||
      parameters->special_limbs > RS_INTEROP_MAX_MODULI - limbs)
    return "the number of primes is not from 1 to 256";
  if (parameters->digit_size < 1 || parameters->digit_size > RS_INTEROP_MAX_MODULI)
    return "the size of a digit is not from 1 to 256";
  if (parameters->plain_modulus == 1 || parameters->plain_modulus >> MAX_PLAIN_BITS ||
      (is_lattigo && parameters->plain_modulus))
    return "the plain modulus is out of range";
  for (size_t i = 0; i < limbs + parameters->special_limbs; ++i) {
    const uint64_t q = parameters->moduli[i];
    if (q >> MAX_MODULUS_BITS || !has_roots(q, n))
      return "a modulus is not a prime of up to 62 bits that is 1 modulo 2N";
    for (size_t j = 0; j < i; ++j)
      if (parameters->moduli[j] == q)
        return "a modulus is repeated";
  }
  return NULL;
}

const char *rs_fault_of_ciphertext(const rs_interop_parameters *parameters,
                                   const rs_interop_ciphertext *ciphertext) {
  const bool is_lattigo = parameters->library == RS_INTEROP_LATTIGO;
  const uint64_t t = parameters->plain_modulus, factor = ciphertext->correction_factor;
  const size_t slots = ciphertext->slots, degree = ciphertext->scale_degree;
  if (ciphertext->parts < (is_lattigo ? 1 : 2) || ciphertext->parts > RS_MAX_PARTS)
    return "the number of parts";
  if (ciphertext->limbs < 1 || ciphertext->limbs > parameters->limbs)
    return "the number of limbs";
  if (t ? slots > parameters->n : slots > parameters->n / 2 || !is_power_of_two(slots))
    return "the number of slots";
  // Lattigo's text has room for two digits of a decimal exponent.
  if (t ? ciphertext->scale != 1
        : !(ciphertext->scale > 1e-98 && ciphertext->scale < (is_lattigo ? 1e99 : 1e308)))
    return "the scale";
  if (t ? factor < 1 || factor >= t : factor != 1)
    return "the correction factor";
  // OpenFHE counts its degree down at each modulus switch, even past 1.
  if (is_lattigo ? degree != 1 : degree > UINT32_MAX)
    return "the degree of the scale";
  return NULL;
}

rs_status rs_interop_codec_create(const rs_interop_parameters *parameters,
                                  rs_interop_codec **out_codec) {
  RS_REQUIRE(parameters);
  RS_REQUIRE(out_codec);
  const char *fault = rs_fault_of_parameters(parameters);
  if (fault)
    return RS_FAIL(RS_INVALID_ARGUMENT, "the parameters are wrong: %s", fault);
  const size_t n = parameters->n;
  rs_interop_codec *codec = calloc(1, sizeof *codec + n * sizeof *codec->reversed);
  if (!codec)
    return RS_FAIL_HOST_MEMORY();
  codec->parameters = *parameters;
  for (size_t i = 0; i < parameters->limbs + parameters->special_limbs; ++i)
    codec->roots[i] = rs_least_root(parameters->moduli[i], n);
  if (has_roots(parameters->plain_modulus, n))
    codec->plain_root = rs_least_root(parameters->plain_modulus, n).value;
  for (size_t i = 1; i < n; ++i)
    codec->reversed[i] = (uint32_t)(codec->reversed[i / 2] / 2 + i % 2 * (n / 2));
  *out_codec = codec;
  return RS_OK;
}

void rs_interop_codec_destroy(rs_interop_codec *codec) { free(codec); }

// The exponent that takes the file's root to the operand's.
static uint64_t root_exponent(const rs_interop_codec *codec, size_t index) {
  return codec->parameters.library == RS_INTEROP_LATTIGO ? codec->roots[index].exponent : 1;
}

// Entry i is the value at root^(2 rev(i) + 1). This is the entry for that point to a power.
static size_t place(const rs_interop_codec *codec, size_t i, uint64_t exponent) {
  const uint64_t point = (2 * (uint64_t)codec->reversed[i] + 1) * exponent;
  return codec->reversed[point / 2 & (codec->parameters.n - 1)];
}

void rs_limb_read(const rs_interop_codec *codec, struct rs_cursor *cursor, size_t index,
                  uint64_t element, uint64_t *out_limb) {
  const size_t n = codec->parameters.n;
  const uint8_t *source = rs_cursor_take(cursor, n * sizeof *out_limb);
  if (!source || !out_limb)
    return;
  const uint64_t q = codec->parameters.moduli[index];
  const uint64_t exponent = root_exponent(codec, index) * element;
  uint64_t largest = 0;
  for (size_t i = 0; i < n; ++i) {
    const size_t from = exponent == 1 ? i : place(codec, i, exponent);
    memcpy(&out_limb[i], source + from * sizeof *out_limb, sizeof *out_limb);
    largest = out_limb[i] > largest ? out_limb[i] : largest;
  }
  rs_cursor_require(cursor, largest < q, RS_INVALID_FILE,
                    "has an unreduced residue, or is for other primes: %" PRIu64
                    " is not below %" PRIu64,
                    largest, q);
}

void rs_limb_write(const rs_interop_codec *codec, struct rs_output *output, size_t index,
                   const uint64_t *limb) {
  const size_t n = codec->parameters.n;
  const uint64_t exponent = root_exponent(codec, index);
  if (exponent == 1) {
    rs_output_bytes(output, limb, n * sizeof *limb);
    return;
  }
  uint8_t *target = rs_output_extend(output, n * sizeof *limb);
  for (size_t i = 0; target && i < n; ++i)
    memcpy(target + place(codec, i, exponent) * sizeof *limb, &limb[i], sizeof *limb);
}
