#include "dialects/ModArith/Arithmetic.h"
#include "dialects/Support/NumberTheory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace ringsmith::modarith {

constexpr double kGrain = 256;

constexpr std::array<std::string_view, 10> kReductionNames = {
    "shoup",      "shoup3",    "split",      "montgomery", "barrett",
    "barrett-dq", "barrett-1", "barrett128", "goldilocks", "fma"};

Bound roundUp(double bound) { return std::ceil(bound * kGrain) / kGrain; }

std::string_view nameOf(Reduction reduction) { return kReductionNames[unsigned(reduction)]; }

std::optional<Reduction> reductionNamed(std::string_view name) {
  const auto *found = std::ranges::find(kReductionNames, name);
  if (found == kReductionNames.end())
    return std::nullopt;
  return Reduction(found - kReductionNames.begin());
}

std::optional<BarrettForm> barrettFormOf(Reduction reduction) {
  switch (reduction) {
  case Reduction::Barrett:
    return BarrettForm{.kept = 1, .extra = 0};
  case Reduction::BarrettDQ:
    return BarrettForm{.kept = 2, .extra = 3};
  case Reduction::Barrett1:
    return BarrettForm{.kept = 2, .extra = 1};
  default:
    return std::nullopt;
  }
}

std::string_view Arithmetic::wordName() const {
  if (isFloat())
    return "f64";
  return width == kIfmaWidth ? "u52" : width > 32 ? "u64" : "u32";
}

unsigned Arithmetic::maxModulusBits(Reduction reduction) const {
  switch (reduction) {
  case Reduction::Goldilocks:
    return width;
  case Reduction::Fma:    // the sum of two products must stay below 2^(W - 1)
  case Reduction::Shoup3: // its result reaches 4q
  case Reduction::Split:  // and this one's 6q
    return width - 3;
  case Reduction::BarrettDQ: // mu has m + 4 bits
    return width - 4;
  case Reduction::Barrett:  // its result reaches 3q
  case Reduction::Barrett1: // mu has m + 2 bits
    return width - 2;
  default: // the result reaches 2q; in u64, corrections also need the sign bit
    return std::min(width - 1, kMaxModulusBits);
  }
}

bool Arithmetic::isValid() const {
  auto isAlone = [](Reduction r) { return r == Reduction::Fma || r == Reduction::Goldilocks; };
  if (isAlone(constants) || isAlone(products)) {
    if (constants != products)
      return false;
  } else if (products < Reduction::Montgomery) {
    return false;
  }
  if (isGoldilocks())
    return maxModulus == (UInt128(1) << width) - (UInt128(1) << width / 2) + 1;
  unsigned bits = std::bit_width(maxModulus);
  return maxModulus >= 2 && bits <= maxModulusBits(constants) && bits <= maxModulusBits(products) &&
         (!isSplit() || (gap >= gapOf(maxModulus) && multiplyByConstant(limit())));
}

bool Arithmetic::holds(uint64_t q) const {
  return isGoldilocks()
             ? q == maxModulus
             : q <= maxModulus && (!near || isNearPowerOfTwo(q)) && (!isSplit() || gapOf(q) <= gap);
}

Bound Arithmetic::gapOf(uint64_t q) const {
  unsigned bits = std::bit_width(q);
  UInt128 d = (UInt128(1) << bits) - q;
  // The formula multiplies by 2d as a half word.
  if (bits < width / 2 || 2 * d >> width / 2 != 0)
    return HUGE_VAL;
  UInt128 grains = (UInt128(kGrain) * d << width / 2) / q + 1;
  return double(grains) / kGrain;
}

bool Arithmetic::isNearPowerOfTwo(uint64_t q) const {
  return ((UInt128(1) << std::bit_width(q)) - q) << foldBits() <= q;
}

/// 2^W / q, rounded down far enough that a double holds it exactly.
double Arithmetic::headroom() const {
  UInt128 grains = (UInt128(kGrain) << width) / maxModulus;
  return double(std::min(grains, UInt128(1) << 50)) / kGrain;
}

Bound Arithmetic::limit() const {
  if (isGoldilocks())
    return 1;
  // A product by a constant of at most q/2 needs a quotient below 2^(W - 2), which is as far as
  // adding and subtracting 1.5 * 2^(W - 1) rounds to an integer. One grain covers its own error.
  if (isFloat())
    return (std::floor(headroom() / 2 * kGrain) - 1) / kGrain;
  // A fold reads only foldBits bits above those of q.
  return std::min(headroom(), std::ldexp(1, int(foldBits()) - 1) + 2);
}

MaybeBound Arithmetic::fit(double bound) const {
  if (isGoldilocks())
    return 1;
  return bound <= limit() ? MaybeBound(bound) : std::nullopt;
}

MaybeBound Arithmetic::add(Bound x, Bound y) const { return fit(x + y); }

MaybeBound Arithmetic::subtract(Bound x, Bound y) const {
  return fit(x + (isFloat() ? y : std::ceil(y)));
}

MaybeBound Arithmetic::negate(Bound x) const {
  // kq - 0 is not below kq.
  return isFloat() ? x : subtract(1 / kGrain, x);
}

MaybeBound Arithmetic::multiplyByConstant(Bound x) const {
  switch (constants) {
  case Reduction::Shoup: // the quotient is low by less than 1 + x / 2^W
    return fit(1 + roundUp(x / headroom()));
  case Reduction::Shoup3: // and by up to 2 more
    return fit(3 + roundUp(x / headroom()));
  case Reduction::Split: {
    // The terms are below 2^(m + 1), twice, then 2^(m + 1) x / 2^W and 2^(W/2) d (1 + x / 2^W).
    double fill = x / headroom();
    return fit(roundUp(2 * (1 + std::ldexp(gap, -int(width / 2))) * (2 + fill) + gap * (1 + fill)));
  }
  case Reduction::Fma: // constants are centred
    return reduce(constants, x / 2);
  default:
    return reduce(constants, x);
  }
}

MaybeBound Arithmetic::reduce(Reduction reduction, double z) const {
  if (std::optional<BarrettForm> form = barrettFormOf(reduction)) {
    int spareBits = int(width - std::bit_width(maxModulus) - form->kept);
    if (z > std::ldexp(1, spareBits))
      return std::nullopt;
    // The three floors lose less than 2^(1 - kept), z / 2^extra and 1.
    return fit(std::ldexp(2, -int(form->kept)) + roundUp(std::ldexp(z, -int(form->extra))) + 1);
  }
  switch (reduction) {
  case Reduction::Montgomery: // at most z / 2^W + q
    return fit(1 + roundUp(z / headroom()));
  case Reduction::Barrett128: // the quotient is low by less than 1 + z / 2^2W
    return z <= headroom() * headroom() ? fit(1 + roundUp(z / headroom() / headroom()))
                                        : std::nullopt;
  case Reduction::Fma:
    // The quotient is off by 1/2 and by two roundings, of the product and of 1/q. The 0.01 covers
    // their product.
    return z <= limit() / 2 ? fit(0.5 + roundUp(2.01 * z / headroom())) : std::nullopt;
  case Reduction::Goldilocks:
    return 1;
  default:
    return std::nullopt;
  }
}

MaybeBound Arithmetic::dot(double z, unsigned terms, bool divided) const {
  if ((isFloat() || isGoldilocks()) && terms > 1)
    return std::nullopt;
  MaybeBound result = reduce(products, z);
  // Another product, by 2^2W, undoes Montgomery's division.
  if (result && products == Reduction::Montgomery && !divided)
    return reduce(products, *result);
  return result;
}

MaybeBound Arithmetic::accumulate(Bound high, double z) const {
  // The carry out of the low word is 1, which is at most q/2.
  return products == Reduction::Montgomery ? fit(high + roundUp(z / headroom()) + 0.5)
                                           : std::nullopt;
}

MaybeBound Arithmetic::finishAccumulation(Bound high) const {
  return products == Reduction::Montgomery ? fit(high + 1) : std::nullopt;
}

unsigned Arithmetic::maxCombineBits() const {
  return isFloat() ? width - 3 : std::min(width - 1, kMaxModulusBits);
}

Reduction Arithmetic::combiner() const {
  bool takesAnyOperand = isFloat() || isGoldilocks() || products == Reduction::Barrett128;
  return takesAnyOperand ? products : Reduction::Montgomery;
}

MaybeBound Arithmetic::combine(unsigned terms, unsigned bits) const {
  if (bits > maxCombineBits())
    return std::nullopt;
  // The sum is below this many times 2^W q.
  double fill = std::ldexp(terms, int(bits) - int(width));
  switch (combiner()) {
  case Reduction::Montgomery:
    return fit(1 + roundUp(fill));
  case Reduction::Barrett128:
    return fill <= headroom() ? fit(1 + roundUp(fill / headroom())) : std::nullopt;
  default:
    return terms == 1 ? fit(0.5 + roundUp(1.01 * fill)) : std::nullopt;
  }
}

MaybeBound Arithmetic::reduceSum(unsigned bits) const {
  if (reducesByHalf(bits))
    return fit(1 + roundUp(std::ldexp(1, int(bits) - int(width / 2))));
  if (!isFloat())
    return combine(1, bits);
  // The quotient is off by 1/2, and by the roundings of the sum and of 1/q.
  return bits <= maxCombineBits() ? fit(0.5 + roundUp(2.01 * std::ldexp(1, int(bits) - int(width))))
                                  : std::nullopt;
}

MaybeBound Arithmetic::correct(Bound x, unsigned multiple) const {
  if (isGoldilocks())
    return std::nullopt;
  // The quotient is off by 1/2, and by the rounding of 1/q.
  if (isFloat())
    return multiple == 0 ? MaybeBound(0.5 + roundUp(std::ldexp(x, 1 - int(width)))) : std::nullopt;
  // The estimate is low by less than 1, and by 2^-foldBits for each q in x and twice more.
  if (multiple == 0)
    return 1 + roundUp(std::ldexp(x + 2, -int(foldBits())));
  // In u64 the sign of x - kq decides, so the difference must not reach the sign bit.
  Bound result = std::max<Bound>(multiple, x - multiple);
  return result <= (width == 64 ? headroom() / 2 : limit()) ? MaybeBound(result) : std::nullopt;
}

std::optional<Correction> Arithmetic::nextCorrection(Bound x, int foldPrice) const {
  auto multiple = unsigned(std::ceil(x / 2));
  if (x > std::ldexp(1, foldPrice) || (x > 4 && !correct(x, multiple)) || isFloat())
    multiple = 0;
  MaybeBound result = correct(x, multiple);
  if (!result || *result >= x)
    return std::nullopt;
  return Correction{.multiple = multiple, .result = *result};
}

} // namespace ringsmith::modarith
