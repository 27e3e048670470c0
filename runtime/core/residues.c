#include "residues.h"

#include "integers.h"
#include "ringsmith_format.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

static uint64_t word_at(const rs_operand *operand, const void *words, size_t index) {
  return operand->word_bytes == 4 ? ((const uint32_t *)words)[index]
                                  : ((const uint64_t *)words)[index];
}

static bool is_reduced(const rs_operand *operand, const void *words, size_t first, size_t end,
                       uint64_t modulus) {
  size_t unreduced = 0;
  if (operand->word_bytes == 4)
    for (size_t i = first; i < end; ++i)
      unreduced += ((const uint32_t *)words)[i] >= modulus;
  else
    for (size_t i = first; i < end; ++i)
      unreduced += ((const uint64_t *)words)[i] >= modulus;
  return unreduced == 0;
}

static rs_status report(const rs_operand *operand, size_t input, size_t index, size_t limb,
                        uint64_t value) {
  char position[RS_FORMAT_MAX_RANK * sizeof ", 18446744073709551615"];
  size_t length = 0;
  size_t stride = operand->bytes / operand->word_bytes;
  for (size_t axis = 0; axis < operand->rank; ++axis) {
    stride /= operand->shape[axis];
    length += (size_t)snprintf(position + length, sizeof position - length, "%s%" PRIu64,
                               axis ? ", " : "", index / stride % operand->shape[axis]);
  }
  return RS_FAIL(RS_INVALID_ARGUMENT,
                 "input %zu is not reduced: at index [%s] it holds %" PRIu64
                 ", but the modulus of limb %zu is %" PRIu64,
                 input, position, value, limb, operand->moduli[limb]);
}

bool rs_residues_are_reduced(const rs_operand *operand, const void *words, size_t first,
                             size_t end) {
  if (!operand->moduli)
    return rs_integers_find_out_of_range(operand, words, first, end) == SIZE_MAX;
  const size_t n = operand->shape[operand->rank - 1];
  const size_t limbs = operand->shape[operand->rank - 2];
  for (size_t row = first / n; first < end; first = ++row * n)
    if (!is_reduced(operand, words, first, end < row * n + n ? end : row * n + n,
                    operand->moduli[row % limbs]))
      return false;
  return true;
}

rs_status rs_residues_check(const rs_operand *operand, size_t input, const void *words) {
  if (!operand->moduli) {
    const size_t number =
        rs_integers_find_out_of_range(operand, words, 0, operand->bytes / operand->word_bytes);
    return number == SIZE_MAX
               ? RS_OK
               : RS_FAIL(RS_INVALID_ARGUMENT,
                         "input %zu is not reduced: integer %zu is out of range", input, number);
  }
  const size_t n = operand->shape[operand->rank - 1];
  const size_t limbs = operand->shape[operand->rank - 2];
  const size_t rows = operand->bytes / operand->word_bytes / n;
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t modulus = operand->moduli[row % limbs];
    const size_t last = row * n + n - 1;
    if (is_reduced(operand, words, row * n, last + 1, modulus))
      continue;
    size_t index = row * n;
    while (index < last && word_at(operand, words, index) < modulus)
      ++index;
    return report(operand, input, index, row % limbs, word_at(operand, words, index));
  }
  return RS_OK;
}
