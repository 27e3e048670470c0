#include "streaming.h"

#if defined(__x86_64__)
#include <immintrin.h>

enum {
  LINE_BYTES = 64,
  PAGE_BYTES = 4096, // The processor's own prefetching stops at the end of one.
};

static size_t row_bytes(const rs_operand *operand) {
  return operand->shape[operand->rank - 1] * operand->word_bytes;
}

bool rs_can_stream(const rs_operand *operand) {
  return operand->moduli && row_bytes(operand) % LINE_BYTES == 0 && __builtin_cpu_supports("avx2");
}

__attribute__((target("avx2"))) static bool stream_row(char *to, const char *from, size_t bytes,
                                                       bool is_wide, uint64_t largest) {
  // Comparisons are signed, so both sides get their top bit flipped.
  const __m256i flip = is_wide ? _mm256_set1_epi64x(INT64_MIN) : _mm256_set1_epi32(INT32_MIN);
  const __m256i limit = _mm256_xor_si256(flip, is_wide ? _mm256_set1_epi64x((int64_t)largest)
                                                       : _mm256_set1_epi32((int32_t)largest));
  __m256i beyond = _mm256_setzero_si256();
  for (size_t line = 0; line < bytes; line += LINE_BYTES) {
    _mm_prefetch((const char *)((uintptr_t)from + line + PAGE_BYTES), _MM_HINT_T1);
    for (size_t i = line; i < line + LINE_BYTES; i += sizeof(__m256i)) {
      const __m256i words = _mm256_loadu_si256((const void *)(from + i));
      const __m256i flipped = _mm256_xor_si256(words, flip);
      beyond = _mm256_or_si256(beyond, is_wide ? _mm256_cmpgt_epi64(flipped, limit)
                                               : _mm256_cmpgt_epi32(flipped, limit));
      if (to != from)
        _mm256_stream_si256((void *)(to + i), words);
    }
  }
  return _mm256_testz_si256(beyond, beyond);
}

// A whole line in one store leaves the processor sooner.
__attribute__((target("avx512f"))) static bool stream_wide_row(char *to, const char *from,
                                                               size_t bytes, uint64_t largest) {
  __m512i top = _mm512_setzero_si512();
  for (size_t line = 0; line < bytes; line += LINE_BYTES) {
    _mm_prefetch((const char *)((uintptr_t)from + line + PAGE_BYTES), _MM_HINT_T1);
    const __m512i words = _mm512_loadu_si512(from + line);
    top = _mm512_max_epu64(top, words);
    if (to != from)
      _mm512_stream_si512((void *)(to + line), words);
  }
  return _mm512_cmpgt_epu64_mask(top, _mm512_set1_epi64((int64_t)largest)) == 0;
}

bool rs_stream(const rs_operand *operand, char *to, const char *from, size_t start, size_t end) {
  const size_t size = row_bytes(operand), limbs = operand->shape[operand->rank - 2];
  const bool is_wide = operand->word_bytes == 8;
  bool is_reduced = true;
  for (size_t row = start / size; start < end; start = ++row * size) {
    const size_t bytes = (end < row * size + size ? end : row * size + size) - start;
    const uint64_t largest = operand->moduli[row % limbs] - 1;
    is_reduced &= is_wide && __builtin_cpu_supports("avx512f")
                      ? stream_wide_row(to + start, from + start, bytes, largest)
                      : stream_row(to + start, from + start, bytes, is_wide, largest);
  }
  _mm_sfence(); // Such stores are ordered by nothing else.
  return is_reduced;
}

#else

bool rs_can_stream(const rs_operand *operand) {
  (void)operand;
  return false;
}

bool rs_stream(const rs_operand *operand, char *to, const char *from, size_t start, size_t end) {
  (void)operand, (void)to, (void)from, (void)start, (void)end;
  return false;
}

#endif
