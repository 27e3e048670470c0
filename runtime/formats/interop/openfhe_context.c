// The context that starts each of OpenFHE's files: its primes, its settings and its scheme.
#include "openfhe.h"

#include <inttypes.h>

enum { HYBRID = 2, BV = 1 };
enum { FIXED_MANUAL, FIXED_AUTO, FLEXIBLE_AUTO, FLEXIBLE_AUTO_EXT };
// The settings that only key generation, encryption and decryption use.
enum { BYTES_BEFORE_TECHNIQUES = 100, BYTES_AFTER_DIGITS = 24 };
enum { CKKS, BGV, BFV };

static const char *const parameter_types[] = {"lbcrypto::CryptoParametersCKKSRNS",
                                              "lbcrypto::CryptoParametersBGVRNS",
                                              "lbcrypto::CryptoParametersBFVRNS", NULL};

static void require_same(struct rs_openfhe *file, const char *what, uint64_t found,
                         uint64_t wanted) {
  rs_cursor_require(file->archive.cursor, found == wanted, RS_INCOMPATIBLE,
                    "is for other parameters: %s is %" PRIu64 ", not %" PRIu64, what, found,
                    wanted);
}

static uint64_t read_integer(struct rs_openfhe *file) {
  rs_cereal_versions(&file->archive, RS_OPENFHE_INTEGER, 1);
  return rs_cursor_word(file->archive.cursor, 8);
}

// Its words, then its length in bits.
static void skip_big_integer(struct rs_openfhe *file) {
  struct rs_cursor *cursor = file->archive.cursor;
  rs_cereal_versions(&file->archive, RS_OPENFHE_BIG_INTEGER, 1);
  const uint64_t words = rs_cursor_word(cursor, 8);
  if (rs_cursor_expect(cursor, words <= RS_INTEROP_MAX_MODULI, "an integer's length"))
    rs_cursor_take(cursor, 8 * words + 4);
}

// 2N and N, with which a prime and a ring both start.
static void read_degree(struct rs_openfhe *file) {
  struct rs_cursor *cursor = file->archive.cursor;
  const uint64_t order = rs_cursor_word(cursor, 4), n = rs_cursor_word(cursor, 4);
  if (!file->found.n)
    file->found.n = n;
  rs_cursor_expect(cursor, n && order == 2 * n && n == file->found.n, "the ring's dimension");
  if (file->codec)
    require_same(file, "N", n, file->codec->parameters.n);
}

void rs_openfhe_meet_modulus(struct rs_openfhe *file, size_t index, uint64_t q) {
  if (file->archive.cursor->status != RS_OK)
    return;
  if (index == file->known)
    file->found.moduli[file->known++] = q;
  rs_cursor_expect(file->archive.cursor, q == file->found.moduli[index], "a modulus");
  if (file->codec)
    require_same(file, "a prime", q, file->codec->parameters.moduli[index]);
}

void rs_openfhe_read_prime(struct rs_openfhe *file, size_t index) {
  rs_cereal_declared_type(&file->archive);
  if (!rs_cereal_shared(&file->archive, RS_OPENFHE_PRIME, (uint32_t)index))
    return;
  rs_cereal_versions(&file->archive, RS_OPENFHE_PRIME, 2);
  read_degree(file);
  rs_openfhe_meet_modulus(file, index, read_integer(file));
  const uint64_t root = read_integer(file);
  if (file->codec)
    require_same(file, "a root of unity", root, file->codec->roots[index].value);
  rs_cursor_take(file->archive.cursor, 16); // A modulus and a root for other cyclotomic rings.
}

// Gives its number of primes. Their product, and three unused numbers, come before them.
static size_t read_ring_members(struct rs_openfhe *file) {
  struct rs_cursor *cursor = file->archive.cursor;
  rs_cereal_versions(&file->archive, RS_OPENFHE_RING, 2);
  read_degree(file);
  for (int i = 0; i < 4; ++i)
    skip_big_integer(file);
  const uint64_t limbs = rs_cursor_word(cursor, 8);
  rs_cursor_expect(cursor, limbs >= 1 && limbs <= RS_INTEROP_MAX_MODULI, "a number of primes");
  if (file->codec && !file->known)
    require_same(file, "the number of primes", limbs, file->codec->parameters.limbs);
  for (size_t i = 0; i < limbs && cursor->status == RS_OK; ++i)
    rs_openfhe_read_prime(file, i);
  return cursor->status == RS_OK ? limbs : 0;
}

void rs_openfhe_read_ring(struct rs_openfhe *file, size_t limbs) {
  rs_cereal_declared_type(&file->archive);
  if (rs_cereal_shared(&file->archive, RS_OPENFHE_RING, (uint32_t)limbs))
    rs_cursor_expect(file->archive.cursor, read_ring_members(file) == limbs, "a number of primes");
}

static void read_first_ring(struct rs_openfhe *file) {
  struct rs_cereal *archive = &file->archive;
  const size_t position = archive->object_count;
  rs_cereal_declared_type(archive);
  rs_cereal_unshared(archive, RS_OPENFHE_RING);
  file->found.limbs = read_ring_members(file);
  if (archive->cursor->status == RS_OK)
    archive->objects[position].value = (uint32_t)file->found.limbs;
}

// In CKKS the place of the plain modulus holds the width of the scale.
static void read_encoding(struct rs_openfhe *file, bool is_ckks) {
  struct rs_cursor *cursor = file->archive.cursor;
  rs_cereal_declared_type(&file->archive);
  rs_cereal_unshared(&file->archive, RS_OPENFHE_ENCODING);
  rs_cereal_versions(&file->archive, RS_OPENFHE_ENCODING, 1);
  const uint64_t t = rs_cursor_word(cursor, 8), root = read_integer(file);
  rs_cursor_expect(cursor, t >= 1 && (!is_ckks || t < 128), "the plain modulus");
  file->found.scale_bits = is_ckks ? t : 0;
  file->found.plain_modulus = is_ckks ? 0 : t;
  if (file->codec) {
    require_same(file, "the plain modulus", file->found.plain_modulus,
                 file->codec->parameters.plain_modulus);
    if (root)
      require_same(file, "the plaintexts' root of unity", root, file->codec->plain_root);
  }
  rs_cursor_take(cursor, 20); // For other cyclotomic rings.
  const uint64_t batch = rs_cursor_word(cursor, 4);
  file->found.slots = is_ckks ? batch : 0;
  rs_cursor_expect(cursor, !is_ckks || (batch <= file->found.n / 2 && !(batch & (batch - 1))),
                   "the batch size");
}

static void read_techniques(struct rs_openfhe *file) {
  static const rs_interop_scales scales[] = {[FIXED_MANUAL] = RS_INTEROP_FIXED,
                                             [FIXED_AUTO] = RS_INTEROP_FIXED,
                                             [FLEXIBLE_AUTO] = RS_INTEROP_FLEXIBLE,
                                             [FLEXIBLE_AUTO_EXT] = RS_INTEROP_EXTENDED};
  struct rs_cursor *cursor = file->archive.cursor;
  rs_cursor_take(cursor, BYTES_BEFORE_TECHNIQUES);
  const uint64_t switching = rs_cursor_word(cursor, 4), scaling = rs_cursor_word(cursor, 4);
  rs_cursor_take(cursor, 8); // BFV's techniques.
  const uint64_t digits = rs_cursor_word(cursor, 4);
  rs_cursor_take(cursor, BYTES_AFTER_DIGITS);
  // The scheme's type comes next. If it does not, these were not the techniques.
  rs_cursor_has(cursor, 4);
  rs_cursor_expect(cursor, rs_cursor_peek(cursor, 0, 4) - RS_CEREAL_NEW <= RS_CEREAL_MAX_NAMES,
                   "the context's length");
  rs_cursor_require(cursor, switching != BV, RS_INCOMPATIBLE,
                    "uses BV key switching; only HYBRID is read");
  rs_cursor_require(cursor, scaling <= FLEXIBLE_AUTO_EXT, RS_INCOMPATIBLE,
                    "uses composite scaling or NORESCALE; only the FIXED and FLEXIBLE techniques "
                    "are read");
  const size_t limbs = file->found.limbs;
  const bool is_hybrid = switching == HYBRID && digits >= 1 && digits <= limbs;
  if (!rs_cursor_expect(cursor, is_hybrid, "the key switching") || !is_hybrid)
    return;
  file->found.scales = scales[scaling];
  file->found.digit_size = (limbs + digits - 1) / digits;
  if (file->codec) {
    require_same(file, "the size of a digit", file->found.digit_size,
                 file->codec->parameters.digit_size);
    rs_cursor_require(cursor, file->found.scales == file->codec->parameters.scales, RS_INCOMPATIBLE,
                      "is for other parameters: its scaling technique differs");
  }
}

// What EvalBootstrapSetup leaves: five numbers for each count of slots. From release 1.5 a flag
// follows them, which shows only in where the next field lies.
static void skip_bootstrapping(struct rs_cereal *archive) {
  struct rs_cursor *cursor = archive->cursor;
  rs_cereal_unshared(archive, RS_OPENFHE_OTHER);
  for (uint64_t left = rs_cursor_word(cursor, 8); left && cursor->status == RS_OK; --left) {
    rs_cursor_take(cursor, 4);
    rs_cereal_declared_type(archive);
    rs_cereal_unshared(archive, RS_OPENFHE_OTHER);
    rs_cursor_take(cursor, 20);
    const bool has_flag = left > 1 ? rs_cursor_peek(cursor, 4, 4) != RS_CEREAL_DECLARED_TYPE
                                   : rs_cursor_peek(cursor, 8, 1) == 0;
    rs_cursor_take(cursor, has_flag);
  }
  rs_cursor_take(cursor, 4);
}

static void read_scheme(struct rs_cereal *archive, bool is_ckks) {
  static const char *const ckks[] = {"lbcrypto::SchemeCKKSRNS", NULL};
  static const char *const bgv[] = {"lbcrypto::SchemeBGVRNS", NULL};
  static const char *const bootstrapping[] = {"lbcrypto::FHECKKSRNS", NULL};
  struct rs_cursor *cursor = archive->cursor;
  rs_cursor_expect(cursor, rs_cereal_type(archive, is_ckks ? ckks : bgv), "the scheme");
  rs_cereal_unshared(archive, RS_OPENFHE_SCHEME);
  rs_cereal_versions(archive, RS_OPENFHE_SCHEME, 3);
  if (rs_cereal_type(archive, bootstrapping))
    skip_bootstrapping(archive);
  rs_cursor_require(cursor, rs_cursor_word(cursor, 4) == 0, RS_INCOMPATIBLE,
                    "has SCHEMESWITCH enabled, which is not read");
  rs_cursor_take(cursor, 8); // The enabled features, and the scheme's number.
}

void rs_openfhe_read_context(struct rs_openfhe *file) {
  struct rs_cereal *archive = &file->archive;
  struct rs_cursor *cursor = archive->cursor;
  rs_cereal_declared_type(archive);
  if (!rs_cereal_shared(archive, RS_OPENFHE_CONTEXT, 0))
    return;
  rs_cursor_require(cursor, !file->known, RS_INCOMPATIBLE, "holds several contexts");
  rs_cereal_versions(archive, RS_OPENFHE_CONTEXT, 1);
  const char *type = rs_cereal_type(archive, parameter_types);
  rs_cursor_expect(cursor, type, "the scheme");
  rs_cursor_require(cursor, type != parameter_types[BFV], RS_INCOMPATIBLE,
                    "is for BFV; only CKKS and BGV are read");
  const bool is_ckks = type == parameter_types[CKKS];
  rs_cereal_unshared(archive, RS_OPENFHE_PARAMETERS);
  rs_cereal_versions(archive, RS_OPENFHE_PARAMETERS, 4);
  read_first_ring(file);
  read_encoding(file, is_ckks);
  read_techniques(file);
  read_scheme(archive, is_ckks);
}
