// The numbers that are precomputed for a modulus, and the forms that constants take under it.
#ifndef RINGSMITH_COMPILER_ARITHMETIC_PARAMETERS_H
#define RINGSMITH_COMPILER_ARITHMETIC_PARAMETERS_H

#include "dialects/ModArith/Arithmetic.h"

namespace ringsmith {

/// For a modulus q of m bits, in a word of W bits.
enum class Parameter : uint8_t {
  Modulus,
  NegatedModulus, // 2^W - q
  Inverse,        // q^-1 modulo 2^W
  RadixSquared,   // 2^2W modulo q
  Bits,           // m
  SplitShift,     // m + 1 - W/2, the bits in the low half of a split constant
  TwiceGap,       // 2 (2^m - q)
  FoldShift,      // s = max(m - W/4, 0)
  FoldReciprocal, // floor(2^(W/2 + s) / q)
  ReciprocalLow,  // the two words of floor(2^2W / q)
  ReciprocalHigh,
  Barrett, // mu of each BarrettForm, shifted to the top of the word
  BarrettDQ,
  Barrett1,
};

uint64_t parameterOf(Parameter parameter, uint64_t q, unsigned width);

/// The words that stand for a constant w. The second is Shoup's quotient, or a split w 2^(W/2).
struct EncodedConstant {
  uint64_t value = 0;
  uint64_t second = 0;
};

EncodedConstant encodeConstant(uint64_t w, uint64_t q, modarith::Reduction reduction,
                               unsigned width);

} // namespace ringsmith

#endif
