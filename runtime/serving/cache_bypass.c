#include "cache_bypass.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#include <pthread.h>

enum {
  LINE_BYTES = 64,
  // The processor's own prefetching stops at the end of a page.
  PAGE_BYTES = 4096,
  // A line is evicted 32 lines after it was read or written, so that the access has completed.
  LAG_BYTES = 2048,
};

// A GPU can read from the cache that the cores share, which spares the host's memory, so lines are
// demoted to that cache. A processor without CLDEMOTE writes a copy past all its caches, and
// flushes the lines of an input that is read in place.
static bool can_demote, can_flush;

static void examine_processor(void) {
  unsigned a, b = 0, c = 0, d;
  __get_cpuid_count(7, 0, &a, &b, &c, &d);
  can_demote = c & bit_CLDEMOTE;
  can_flush = b & bit_CLFLUSHOPT;
}

static size_t row_bytes(const rs_operand *operand) {
  return operand->shape[operand->rank - 1] * operand->word_bytes;
}

bool rs_can_bypass_cache(const rs_operand *operand) {
  return operand->moduli && row_bytes(operand) % LINE_BYTES == 0 && __builtin_cpu_supports("avx2");
}

#define WITH_CACHE_CONTROL __attribute__((target("avx2,cldemote,clflushopt")))

WITH_CACHE_CONTROL static inline __m256i exceeds(__m256i words, __m256i limit, bool is_wide) {
  return is_wide ? _mm256_cmpgt_epi64(words, limit) : _mm256_cmpgt_epi32(words, limit);
}

// The two halves of a line are stored back to back, so that the core writes the line as a whole.
WITH_CACHE_CONTROL static inline void write_line(__m256i *line, __m256i low, __m256i high) {
  if (can_demote) {
    _mm256_store_si256(line, low);
    _mm256_store_si256(line + 1, high);
  } else {
    _mm256_stream_si256(line, low);
    _mm256_stream_si256(line + 1, high);
  }
}

// Takes a line that a GPU is to read out of this core's caches.
WITH_CACHE_CONTROL static inline void evict_line(char *to, const char *from, size_t line) {
  if (can_demote)
    _cldemote((char *)(to ? to : from) + line);
  else if (!to && can_flush)
    _mm_clflushopt((char *)from + line);
}

WITH_CACHE_CONTROL static bool copy_row(char *to, const char *from, size_t bytes, bool is_wide,
                                        uint64_t largest) {
  // Comparisons are signed, so both sides get their top bit flipped.
  const __m256i flip = is_wide ? _mm256_set1_epi64x(INT64_MIN) : _mm256_set1_epi32(INT32_MIN);
  const __m256i limit = _mm256_xor_si256(flip, is_wide ? _mm256_set1_epi64x((int64_t)largest)
                                                       : _mm256_set1_epi32((int32_t)largest));
  __m256i beyond = _mm256_setzero_si256();
  for (size_t line = 0; line < bytes; line += LINE_BYTES) {
    _mm_prefetch((const char *)((uintptr_t)from + line + PAGE_BYTES), _MM_HINT_T1);
    const __m256i *source = (const void *)(from + line);
    const __m256i low = _mm256_loadu_si256(source), high = _mm256_loadu_si256(source + 1);
    if (to)
      write_line((void *)(to + line), low, high);
    beyond |= exceeds(low ^ flip, limit, is_wide) | exceeds(high ^ flip, limit, is_wide);
    if (line >= LAG_BYTES)
      evict_line(to, from, line - LAG_BYTES);
  }
  for (size_t line = bytes < LAG_BYTES ? 0 : bytes - LAG_BYTES; line < bytes; line += LINE_BYTES)
    evict_line(to, from, line);
  return _mm256_testz_si256(beyond, beyond);
}

bool rs_copy_bypassing_cache(const rs_operand *operand, char *to, const char *from, size_t start,
                             size_t end) {
  static pthread_once_t examined = PTHREAD_ONCE_INIT;
  pthread_once(&examined, examine_processor);
  const size_t size = row_bytes(operand), limbs = operand->shape[operand->rank - 2];
  bool is_reduced = true;
  for (size_t row = start / size, first = start; first < end; first = ++row * size) {
    const size_t bytes = (end < row * size + size ? end : row * size + size) - first;
    is_reduced &= copy_row(to ? to + (first - start) : NULL, from + first, bytes,
                           operand->word_bytes == 8, operand->moduli[row % limbs] - 1);
  }
  _mm_sfence(); // Stores that pass the caches are ordered by nothing else.
  return is_reduced;
}

#else

bool rs_can_bypass_cache(const rs_operand *operand) {
  (void)operand;
  return false;
}

bool rs_copy_bypassing_cache(const rs_operand *operand, char *to, const char *from, size_t start,
                             size_t end) {
  (void)operand, (void)to, (void)from, (void)start, (void)end;
  return false;
}

#endif
