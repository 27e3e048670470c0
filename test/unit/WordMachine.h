// A machine for UnsignedFormulas that computes, in words of any even width up to 64.
#ifndef RINGSMITH_TEST_UNIT_WORDMACHINE_H
#define RINGSMITH_TEST_UNIT_WORDMACHINE_H

#include "compiler/Arithmetic/Parameters.h"
#include "dialects/Support/NumberTheory.h"

#include <algorithm>
#include <array>

namespace ringsmith::test {

class WordMachine {
public:
  using Word = uint64_t;
  using Half = uint32_t;
  using Wide = UInt128;

  WordMachine(uint64_t q, unsigned width) : width(width), mask(~Word(0) >> (64 - width)) {
    for (unsigned i = 0; i < parameters.size(); ++i)
      parameters[i] = parameterOf(Parameter(i), q, width);
  }

  /// Whether every shift so far was by less than the width. Others are undefined in LLVM.
  bool isDefined() const { return defined; }

  Word constant(uint64_t n) const { return n & mask; }
  Word parameter(Parameter which) const { return parameters.at(unsigned(which)); }
  Word multiple(uint64_t k) const { return mul(parameter(Parameter::Modulus), k); }

  Word add(Word x, Word y) const { return (x + y) & mask; }
  Word sub(Word x, Word y) const { return (x - y) & mask; }
  Word mul(Word x, Word y) const { return x * y & mask; }
  Word addProduct(Word sum, Word x, Word y) const { return add(sum, mul(x, y)); }
  static bool hasWideMin() { return false; }
  /// About half of the moduli take each way.
  bool hasAddMin() const { return parameter(Parameter::Modulus) % 3 == 1; }
  bool hasCarries() const { return parameter(Parameter::Modulus) % 4 == 1; }
  static Word bitAnd(Word x, Word y) { return x & y; }
  static Word bitOr(Word x, Word y) { return x | y; }
  static Word min(Word x, Word y) { return std::min(x, y); }
  Word shiftLeft(Word x, Word amount) { return x << shiftBy(amount) & mask; }
  Word shiftRight(Word x, Word amount) { return x >> shiftBy(amount); }
  static bool less(Word x, Word y) { return x < y; }
  bool isNegative(Word x) const { return x > mask / 2; }
  static Word select(bool condition, Word x, Word y) { return condition ? x : y; }

  static Wide multiplyWide(Word x, Word y) { return Wide(x) * y; }
  Wide addWide(Wide x, Wide y) const { return (x + y) & (Wide(mask) << width | mask); }
  Wide addWideProduct(Wide sum, Word x, Word y) const { return addWide(sum, multiplyWide(x, y)); }
  Word low(Wide z) const { return Word(z) & mask; }
  Word high(Wide z) const { return low(z >> width); }

  Half lowHalf(Word x) const { return x & mask >> width / 2; }
  Half highHalf(Word x) const { return x >> width / 2; }
  static Word multiplyHalves(Half x, Half y) { return Word(x) * y; }
  Word addHalves(Word sum, Half x, Half y) const { return add(sum, multiplyHalves(x, y)); }
  Word crossHigh(Word x, Word y) const {
    return Word((Wide(highHalf(x)) * lowHalf(y) + Wide(lowHalf(x)) * highHalf(y)) >> width / 2);
  }
  Word addHalvesHigh(Word sum, Half x, Half y) const {
    return add(sum, highHalf(multiplyHalves(x, y)));
  }

private:
  Word shiftBy(Word amount) {
    defined &= amount < width;
    return amount % 64;
  }

  unsigned width;
  Word mask;
  std::array<Word, unsigned(Parameter::Barrett1) + 1> parameters{};
  bool defined = true;
};

} // namespace ringsmith::test

#endif
