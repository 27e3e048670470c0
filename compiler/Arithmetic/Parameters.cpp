#include "compiler/Arithmetic/Parameters.h"
#include "dialects/Support/NumberTheory.h"

#include <algorithm>
#include <bit>

namespace ringsmith {

using modarith::Reduction;

/// floor(2^exponent / q), for an exponent of at most 128.
static UInt128 reciprocal(unsigned exponent, uint64_t q) {
  UInt128 allOnes = ~UInt128(0) >> (128 - exponent);
  return allOnes / q + (std::has_single_bit(q) ? 1 : 0);
}

static UInt128 barrettReciprocal(Reduction reduction, uint64_t q, unsigned width) {
  unsigned bits = std::bit_width(q);
  unsigned extra = barrettFormOf(reduction).value_or(modarith::BarrettForm{}).extra;
  unsigned reciprocalBits = bits + extra + 1;
  // Tables have an entry for every modulus, also for those that this form cannot hold.
  if (reciprocalBits > width)
    return 0;
  return reciprocal(2 * bits + extra, q) << (width - reciprocalBits);
}

static UInt128 untruncated(Parameter parameter, uint64_t q, unsigned width) {
  unsigned bits = std::bit_width(q);
  unsigned foldShift = std::max(bits, width / 4) - width / 4;
  switch (parameter) {
  case Parameter::Modulus:
    return q;
  case Parameter::NegatedModulus:
    return -q;
  case Parameter::Inverse:
    return inverseModWord(q);
  case Parameter::RadixSquared:
    return powMod(2, uint64_t(2) * width, q);
  case Parameter::Bits:
    return bits;
  case Parameter::SplitShift:
    return std::max(bits, width / 2) + 1 - width / 2;
  case Parameter::TwiceGap:
    return 2 * ((UInt128(1) << bits) - q);
  case Parameter::FoldShift:
    return foldShift;
  case Parameter::FoldReciprocal:
    return reciprocal(width / 2 + foldShift, q);
  case Parameter::ReciprocalLow:
    return reciprocal(2 * width, q);
  case Parameter::ReciprocalHigh:
    return reciprocal(2 * width, q) >> width;
  case Parameter::Barrett:
    return barrettReciprocal(Reduction::Barrett, q, width);
  case Parameter::BarrettDQ:
    return barrettReciprocal(Reduction::BarrettDQ, q, width);
  case Parameter::Barrett1:
    return barrettReciprocal(Reduction::Barrett1, q, width);
  }
  return 0;
}

uint64_t parameterOf(Parameter parameter, uint64_t q, unsigned width) {
  return untruncated(parameter, q, width) & (~uint64_t(0) >> (64 - width));
}

EncodedConstant encodeConstant(uint64_t w, uint64_t q, Reduction reduction, unsigned width) {
  switch (reduction) {
  case Reduction::Shoup:
  case Reduction::Shoup3:
    return {.value = w, .second = uint64_t((UInt128(w) << width) / q)};
  case Reduction::Split: {
    uint64_t shift = parameterOf(Parameter::SplitShift, q, width);
    auto split = [&](uint64_t x) { return x >> shift << width / 2 | x % (uint64_t(1) << shift); };
    return {.value = split(w), .second = split(uint64_t((UInt128(w) << width / 2) % q))};
  }
  case Reduction::Montgomery:
    return {.value = uint64_t((UInt128(w) << width) % q)};
  case Reduction::Fma:
    return {.value = std::bit_cast<uint64_t>(w > q / 2 ? -double(q - w) : double(w))};
  default:
    return {.value = w};
  }
}

} // namespace ringsmith
