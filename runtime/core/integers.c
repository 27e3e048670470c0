#include "integers.h"

#include "ringsmith_format.h"

bool rs_integers_describe(rs_operand *operand, const uint64_t *words, size_t count) {
  const uint64_t length = operand->shape[operand->rank - 1];
  if (operand->word_bytes != 8 || count < 2 || words[0] == 0 || (words[0] - 1) / 64 + 1 != length ||
      words[1] > RS_RANGE_LIMITED || (words[1] == RS_RANGE_LIMITED && count - 2 < length))
    return false;
  operand->bits = words[0];
  operand->is_signed = words[1] == RS_RANGE_SIGNED;
  operand->largest = words[1] == RS_RANGE_LIMITED ? words + 2 : NULL;
  return true;
}

static bool is_in_range(const rs_operand *operand, const uint64_t *integer, size_t length) {
  if (operand->largest) {
    size_t word = length - 1;
    while (word > 0 && integer[word] == operand->largest[word])
      --word;
    return integer[word] <= operand->largest[word];
  }
  const uint64_t half = (uint64_t)1 << (operand->bits - 1) % 64;
  return (integer[length - 1] + (operand->is_signed ? half : 0)) / 2 < half;
}

size_t rs_integers_find_out_of_range(const rs_operand *operand, const uint64_t *words, size_t first,
                                     size_t end) {
  const size_t length = operand->shape[operand->rank - 1];
  for (size_t number = first / length; number < end / length; ++number)
    if (!is_in_range(operand, words + number * length, length))
      return number;
  return SIZE_MAX;
}
