// The instructions of each modular operation, written once over a swappable machine. One machine
// emits IR, one adds up costs, and the tests' machine computes, in words narrow enough to try every
// input. dialects/ModArith/Arithmetic.h has the ranges of operands and results.
//
// A machine for unsigned words has the types Word, Half and Wide, of W, W/2 and 2W bits, and
//
//   constant(n) parameter(p) multiple(k)     k q; all three are public
//   add sub mul addProduct bitAnd bitOr min  modulo 2^W
//   shiftLeft shiftRight                     by a Word below W
//   less(x, y) isNegative(x) select(c, x, y) a selection must not branch
//   multiplyWide addWide low high            between Word and Wide
//   lowHalf highHalf multiplyHalves          between Half and Word
//   addHalves addHalvesHigh                  add that product, or its top half, to a Word
//   addWideProduct(sum, x, y)                adds a product of Words to a Wide
//   crossHigh(x, y)                          (high(x) low(y) + low(x) high(y)) / 2^(W/2), floored
//   hasCarries()                             whether products add to a double word at no cost
//   hasWideMin()                             whether min is one instruction in 64 bits too
//   hasAddMin()                              whether min(x + y, x) is one instruction
//
// A machine for floating point has the type Real, and
//
//   real(x) modulus() reciprocal() add sub mul neg fma
#ifndef RINGSMITH_COMPILER_ARITHMETIC_FORMULAS_H
#define RINGSMITH_COMPILER_ARITHMETIC_FORMULAS_H

#include "compiler/Arithmetic/Parameters.h"

#include <cmath>

namespace ringsmith {

template <typename Machine>
class UnsignedFormulas {
  using Word = typename Machine::Word;
  using Wide = typename Machine::Wide;
  using Reduction = modarith::Reduction;

public:
  UnsignedFormulas(Machine &machine, const modarith::Arithmetic &rules)
      : m(machine), rules(rules) {}

  Word add(Word x, Word y) {
    return rules.isGoldilocks() ? subtractReduced(x, m.sub(q(), y)) : m.add(x, y);
  }

  Word subtract(Word x, Word y, modarith::Bound yBound) {
    if (rules.isGoldilocks())
      return subtractReduced(x, y);
    return m.sub(m.add(x, m.multiple(uint64_t(std::ceil(yBound)))), y);
  }

  Word multiplyByConstant(Word x, Word w, Word second) {
    if (rules.isSplit())
      return multiplyBySplit(x, w, second);
    if (!rules.hasQuotients())
      return reduce(rules.constants, m.multiplyWide(x, w));
    Word estimate = rules.constants == Reduction::Shoup ? multiplyHigh(x, second)
                                                        : multiplyHighRoughly(x, second);
    return subtractMultiple(m.mul(x, w), estimate);
  }

  /// The w in [1, q) of which this is floor(w 2^W / q). An odd q does not divide w 2^W.
  Word constantOf(Word quotient) { return m.add(multiplyHigh(quotient, q()), m.constant(1)); }

  /// From w 2^W = quotient q + scaled, each of the two gives the other modulo 2^W.
  Word quotientOf(Word scaled) {
    return m.mul(scaled, m.sub(m.constant(0), m.parameter(Parameter::Inverse)));
  }
  Word scaledOf(Word quotient) { return m.mul(quotient, m.parameter(Parameter::NegatedModulus)); }

  /// Between a residue and a word of a split constant.
  Word split(Word x) {
    Word top = m.shiftRight(x, m.parameter(Parameter::SplitShift));
    return m.addProduct(x, top, m.sub(halfRadix(), splitRadix()));
  }
  Word unsplit(Word x) {
    return m.addProduct(x, m.shiftRight(x, half()), m.sub(splitRadix(), halfRadix()));
  }

  /// Montgomery's reduction of low + 2^(W/2) high, by 2^(W/2).
  Word reduceByHalf(Word low, Word high) {
    Word inverse = m.parameter(Parameter::Inverse);
    Word multiple;
    if (rules.width <= 32) {
      multiple = multiplyHigh(m.mul(low, m.shiftLeft(inverse, half())), q());
    } else {
      auto k = m.lowHalf(m.multiplyHalves(m.lowHalf(low), m.lowHalf(inverse)));
      multiple = m.addHalves(m.addHalvesHigh(m.constant(0), k, m.lowHalf(q())), k, m.highHalf(q()));
    }
    return m.sub(m.add(m.add(high, m.shiftRight(low, half())), q()), multiple);
  }

  /// Reduces a sum of products of variables.
  Word finishDot(Wide z, bool divided) {
    Word result = reduce(rules.products, z);
    if (rules.products != Reduction::Montgomery || divided)
      return result;
    return montgomery(m.multiplyWide(result, m.parameter(Parameter::RadixSquared)));
  }

  Word reduce(Reduction reduction, Wide z) {
    switch (reduction) {
    case Reduction::Barrett:
      return barrett(z, reduction, Parameter::Barrett);
    case Reduction::BarrettDQ:
      return barrett(z, reduction, Parameter::BarrettDQ);
    case Reduction::Barrett1:
      return barrett(z, reduction, Parameter::Barrett1);
    case Reduction::Barrett128:
      return barrettWide(z);
    case Reduction::Goldilocks:
      return goldilocks(m.low(z), m.high(z));
    default:
      return montgomery(z);
    }
  }

  Word correct(Word x, unsigned multiple) {
    if (multiple == 0)
      return fold(x);
    // If x is the smaller, the difference wraps round to something larger.
    Word difference =
        m.hasAddMin() ? m.add(x, m.multiple(-uint64_t(multiple))) : m.sub(x, m.multiple(multiple));
    return rules.width == 64 && !m.hasWideMin() ? m.select(m.isNegative(difference), x, difference)
                                                : m.min(x, difference);
  }

  /// x 2^amount modulo 2^W - 2^(W/2) + 1, where 2^(3W/2) = -1 and the amount is below 3W.
  Word shift(Word x, unsigned amount) {
    unsigned h = rules.width / 2;
    if (amount >= 3 * h)
      return subtractReduced(m.constant(0), shift(x, amount - 3 * h));
    if (amount >= rules.width)
      return shift(shift(x, h), amount - h);
    if (amount == 0)
      return x;
    return goldilocks(m.shiftLeft(x, m.constant(amount)),
                      m.shiftRight(x, m.constant(rules.width - amount)));
  }

  /// z / 2^W modulo q in [0, q), for z below 2^W q. It needs no headroom, so any odd q will do.
  Word montgomeryReduced(Wide z) { return subtractReduced(m.high(z), montgomeryMultiple(z)); }

private:
  Word q() { return m.parameter(Parameter::Modulus); }
  Word half() { return m.constant(rules.width / 2); }
  Word halfRadix() { return m.constant(uint64_t(1) << rules.width / 2); }
  Word splitRadix() { return m.shiftLeft(m.constant(1), m.parameter(Parameter::SplitShift)); }

  /// With h = W/2, x w = low(x) w + high(x) v for v = [w 2^h]_q. Both constants are cut at bit s,
  /// so that no sum of two products carries. The upper sum has the weight 2^s, and its high half
  /// the weight 2^(s + h) = 2^(m + 1), which is 2d modulo q = 2^m - d. That makes five half
  /// products.
  Word multiplyBySplit(Word x, Word w, Word v) {
    auto low = m.lowHalf(x);
    auto high = m.highHalf(x);
    Word upper = m.addHalves(m.multiplyHalves(low, m.highHalf(w)), high, m.highHalf(v));
    Word sum = m.shiftLeft(m.bitAnd(upper, m.sub(halfRadix(), m.constant(1))),
                           m.bitAnd(m.parameter(Parameter::SplitShift), m.constant(31)));
    sum = m.addHalves(m.addHalves(sum, low, m.lowHalf(w)), high, m.lowHalf(v));
    return m.addHalves(sum, m.highHalf(upper), m.lowHalf(m.parameter(Parameter::TwiceGap)));
  }

  Word multiplyHigh(Word x, Word y) { return m.high(m.multiplyWide(x, y)); }

  /// Leaves out the product of the low halves, and the carries of the low word.
  Word multiplyHighRoughly(Word x, Word y) {
    if (m.hasCarries())
      return m.addHalves(m.crossHigh(x, y), m.highHalf(x), m.highHalf(y));
    Word top = m.multiplyHalves(m.highHalf(x), m.highHalf(y));
    top = m.addHalvesHigh(top, m.highHalf(x), m.lowHalf(y));
    return m.addHalvesHigh(top, m.highHalf(y), m.lowHalf(x));
  }

  /// x - k q, written as a sum because multipliers add for free.
  Word subtractMultiple(Word x, Word k) {
    return m.addProduct(x, k, m.parameter(Parameter::NegatedModulus));
  }

  /// x - y in [0, q), for operands in [0, q].
  Word subtractReduced(Word x, Word y) {
    return m.add(m.sub(x, y), m.select(m.less(x, y), q(), m.constant(0)));
  }

  /// The high word of the multiple of q whose low word is that of z.
  Word montgomeryMultiple(Wide z) {
    return multiplyHigh(m.mul(m.low(z), m.parameter(Parameter::Inverse)), q());
  }

  Word montgomery(Wide z) {
    if (!m.hasCarries() || rules.width > 32)
      return m.sub(m.add(m.high(z), q()), montgomeryMultiple(z));
    return m.high(m.addWideProduct(z, quotientOf(m.low(z)), q()));
  }

  Word barrett(Wide z, Reduction reduction, Parameter reciprocal) {
    unsigned kept = barrettFormOf(reduction).value_or(modarith::BarrettForm{}).kept;
    Word drop = m.sub(m.parameter(Parameter::Bits), m.constant(kept));
    // The high word moves in two steps, since `drop` may be zero.
    Word fromHigh =
        m.shiftLeft(m.add(m.high(z), m.high(z)), m.sub(m.constant(rules.width - 1), drop));
    Word top = m.bitOr(fromHigh, m.shiftRight(m.low(z), drop));
    Word estimate = multiplyHigh(top, m.parameter(reciprocal));
    if (kept > 1)
      estimate = m.shiftRight(estimate, m.constant(kept - 1));
    return subtractMultiple(m.low(z), estimate);
  }

  /// The third word of the product of z and the two-word reciprocal is the quotient, modulo 2^W.
  Word barrettWide(Wide z) {
    Word low = m.parameter(Parameter::ReciprocalLow);
    Word high = m.parameter(Parameter::ReciprocalHigh);
    Wide middle = m.addWide(m.multiplyWide(m.low(z), high), m.multiplyWide(m.high(z), low));
    middle = m.addWide(middle, m.multiplyWide(multiplyHigh(m.low(z), low), m.constant(1)));
    return subtractMultiple(m.low(z), m.add(m.mul(m.high(z), high), m.high(middle)));
  }

  /// With h = W/2: 2^W = 2^h - 1 and 2^3h = -1. The result is in [0, q).
  Word goldilocks(Word low, Word high) {
    Word middle = m.bitAnd(high, m.constant((uint64_t(1) << rules.width / 2) - 1));
    // The difference may reach q, but the sum brings any word below it.
    return add(subtractReduced(low, m.shiftRight(high, half())),
               m.sub(m.shiftLeft(middle, half()), middle));
  }

  /// x - k q = x - k 2^m + k d, for k = floor(x / 2^m). Bit m is in the high half.
  Word foldByGap(Word x) {
    Word one = m.constant(1);
    Word bits = m.parameter(Parameter::Bits);
    Word mask = m.bitOr(m.sub(m.shiftLeft(one, bits), one), m.sub(halfRadix(), one));
    return m.addHalves(m.bitAnd(x, mask), m.lowHalf(m.shiftRight(x, bits)),
                       m.lowHalf(m.shiftRight(m.parameter(Parameter::TwiceGap), one)));
  }

  Word fold(Word x) {
    if (rules.isSplit() && rules.near)
      return foldByGap(x);
    Word estimate;
    if (rules.near) {
      // The mask changes nothing, but tells the back end that half a product will do.
      estimate = m.bitAnd(m.shiftRight(x, m.parameter(Parameter::Bits)),
                          m.constant((uint64_t(1) << rules.width / 2) - 1));
    } else {
      estimate = m.addHalvesHigh(m.constant(0),
                                 m.lowHalf(m.shiftRight(x, m.parameter(Parameter::FoldShift))),
                                 m.lowHalf(m.parameter(Parameter::FoldReciprocal)));
    }
    return subtractMultiple(x, estimate);
  }

  Machine &m;
  modarith::Arithmetic rules;
};

template <typename Machine>
class FloatFormulas {
  using Real = typename Machine::Real;

public:
  FloatFormulas(Machine &machine, const modarith::Arithmetic &rules) : m(machine), rules(rules) {}

  /// The rounded product and its error are both exact, and so is the rounded product less k q.
  Real multiply(Real x, Real y) {
    Real rounded = m.mul(x, y);
    Real error = m.fma(x, y, m.neg(rounded));
    return m.add(fold(rounded), error);
  }

  /// x - k q, for the integer k nearest to x/q.
  Real fold(Real x) { return subtractMultiple(x, x); }

  /// The same for a sum that no word holds. Its small part is far enough below 2^W that the large
  /// part less k q is exact.
  Real foldSum(Real large, Real small) {
    return m.add(subtractMultiple(large, m.add(large, small)), small);
  }

private:
  /// x - k q, for the integer k nearest to estimate/q.
  Real subtractMultiple(Real x, Real estimate) {
    // Next to this number, floating point has a step of 1.
    Real shifter = m.real(std::ldexp(1.5, int(rules.width) - 1));
    Real k = m.sub(m.fma(estimate, m.reciprocal(), shifter), shifter);
    return m.fma(m.neg(k), m.modulus(), x);
  }

  Machine &m;
  modarith::Arithmetic rules;
};

} // namespace ringsmith

#endif
