#include "streaming.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#include <pthread.h>

enum {
  LINE_BYTES = 64,
  PAGE_BYTES = 4096, // The processor's own prefetching stops at the end of one.
  LAG_BYTES =
      2048, // A line is fetched this long before it is written, and demoted this long after.
};

// Whether the processor can move a line to the cache that its cores share, where a GPU reads it at
// no cost to the host's memory. Otherwise the copy is written past all caches.
static bool can_demote;

static void examine_processor(void) {
  unsigned a, b, c, d;
  can_demote = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_CLDEMOTE);
}

static size_t row_bytes(const rs_operand *operand) {
  return operand->shape[operand->rank - 1] * operand->word_bytes;
}

bool rs_can_stream(const rs_operand *operand) {
  return operand->moduli && row_bytes(operand) % LINE_BYTES == 0 && __builtin_cpu_supports("avx2");
}

__attribute__((target("avx2,cldemote"))) static bool
stream_row(char *to, const char *from, size_t bytes, bool is_wide, uint64_t largest) {
  // Comparisons are signed, so both sides get their top bit flipped.
  const __m256i flip = is_wide ? _mm256_set1_epi64x(INT64_MIN) : _mm256_set1_epi32(INT32_MIN);
  const __m256i limit = _mm256_xor_si256(flip, is_wide ? _mm256_set1_epi64x((int64_t)largest)
                                                       : _mm256_set1_epi32((int32_t)largest));
  const bool demotes = to && can_demote;
  __m256i beyond = _mm256_setzero_si256();
  size_t demoted = 0;
  for (size_t line = 0; line < bytes; line += LINE_BYTES) {
    _mm_prefetch((const char *)((uintptr_t)from + line + PAGE_BYTES), _MM_HINT_T1);
    if (demotes && line + LAG_BYTES < bytes)
      _mm_prefetch(to + line + LAG_BYTES, _MM_HINT_T1);
    for (size_t i = line; i < line + LINE_BYTES; i += sizeof(__m256i)) {
      const __m256i words = _mm256_loadu_si256((const void *)(from + i));
      const __m256i flipped = _mm256_xor_si256(words, flip);
      beyond = _mm256_or_si256(beyond, is_wide ? _mm256_cmpgt_epi64(flipped, limit)
                                               : _mm256_cmpgt_epi32(flipped, limit));
      if (demotes)
        _mm256_store_si256((void *)(to + i), words);
      else if (to)
        _mm256_stream_si256((void *)(to + i), words);
    }
    if (demotes && line >= LAG_BYTES) {
      _cldemote(to + demoted);
      demoted += LINE_BYTES;
    }
  }
  for (; demotes && demoted < bytes; demoted += LINE_BYTES)
    _cldemote(to + demoted);
  return _mm256_testz_si256(beyond, beyond);
}

bool rs_stream(const rs_operand *operand, char *to, const char *from, size_t start, size_t end) {
  static pthread_once_t examined = PTHREAD_ONCE_INIT;
  pthread_once(&examined, examine_processor);
  const size_t size = row_bytes(operand), limbs = operand->shape[operand->rank - 2];
  bool is_reduced = true;
  for (size_t row = start / size, first = start; first < end; first = ++row * size) {
    const size_t bytes = (end < row * size + size ? end : row * size + size) - first;
    is_reduced &= stream_row(to ? to + (first - start) : NULL, from + first, bytes,
                             operand->word_bytes == 8, operand->moduli[row % limbs] - 1);
  }
  _mm_sfence(); // Stores that pass the caches are ordered by nothing else.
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
