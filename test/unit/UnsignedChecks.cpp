#include "compiler/Arithmetic/Formulas.h"
#include "test/unit/Checks.h"
#include "test/unit/WordMachine.h"

namespace ringsmith::test {
namespace {

using modarith::Bound;
using modarith::MaybeBound;
using modarith::Reduction;

/// The formulas for one subject, and the judge of their results.
struct Trial {
  Trial(const Subject &subject, Sweep &sweep)
      : subject(subject), rules(subject.rules), q(subject.q), sweep(sweep), m(q, rules.width),
        formulas(m, rules) {}

  /// The first number that is not below bound q.
  UInt128 endOf(Bound bound) const {
    return (UInt128(uint64_t(bound * kGrain)) * q + kGrain - 1) / kGrain;
  }

  /// Visits words that the class can hold, with their tightest bounds.
  template <typename Visit>
  void eachWord(Operands &operands, Visit visit) const {
    operands.below(endOf(rules.limit()), q, [&](UInt128 x) {
      uint64_t grains = x * kGrain / q + 1;
      visit(uint64_t(x), Bound(grains) / kGrain);
    });
  }

  /// Expects result factor = exact modulo q, and a result below a bound that the word can hold.
  void expect(uint64_t result, Bound bound, UInt128 exact, std::initializer_list<Int128> operands,
              uint64_t factor = 1) {
    sweep.expect(m.isDefined() && bound <= rules.limit() && result < endOf(bound) &&
                     UInt128(result) * factor % q == exact % q,
                 subject, operands);
  }

  uint64_t radix() const { return (UInt128(1) << rules.width) % q; }

  const Subject &subject;
  const modarith::Arithmetic &rules;
  uint64_t q;
  Sweep &sweep;
  WordMachine m;
  UnsignedFormulas<WordMachine> formulas;
};

/// The largest n up to `most` that is admitted, or zero. Whatever is below an admitted n is too.
template <typename Admits>
uint64_t largest(uint64_t most, Admits admits) {
  uint64_t n = 0;
  for (uint64_t bit = uint64_t(1) << 63; bit != 0; bit >>= 1)
    if ((n | bit) <= most && admits(n | bit))
      n |= bit;
  return n;
}

} // namespace

void words::add(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, [&](uint64_t x, Bound xBound) {
    t.eachWord(operands, [&](uint64_t y, Bound yBound) {
      if (MaybeBound bound = t.rules.add(xBound, yBound))
        t.expect(t.formulas.add(x, y), *bound, UInt128(x) + y, {x, y});
    });
  });
}

void words::subtract(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, [&](uint64_t x, Bound xBound) {
    t.eachWord(operands, [&](uint64_t y, Bound tightest) {
      // The formula depends on this bound, so a loose one is another case.
      for (Bound yBound : {tightest, tightest + 1})
        if (MaybeBound bound = t.rules.subtract(xBound, yBound))
          t.expect(t.formulas.subtract(x, y, yBound), *bound, UInt128(x) + t.q - y % t.q, {x, y});
    });
  });
}

void words::negate(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, [&](uint64_t x, Bound tightest) {
    for (Bound xBound : {tightest, tightest + 1})
      if (MaybeBound bound = t.rules.negate(xBound))
        t.expect(t.formulas.subtract(0, x, xBound), *bound, t.q - x % t.q, {x});
  });
}

void words::subtractIfPossible(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, [&](uint64_t x, Bound xBound) {
    for (unsigned multiple : {1U, 2U, 3U, 4U, unsigned(std::ceil(xBound / 2))})
      if (MaybeBound bound = t.rules.correct(xBound, multiple))
        t.expect(t.formulas.correct(x, multiple), *bound, x, {x, multiple});
  });
}

void words::fold(const Subject &subject, Operands &operands, Sweep &sweep) {
  for (bool near : {false, true}) {
    if (near && !subject.rules.isNearPowerOfTwo(subject.q))
      continue;
    Subject variant = subject;
    variant.rules.near = near;
    Trial t(variant, sweep);
    t.eachWord(operands, [&](uint64_t x, Bound xBound) {
      // The verifier refuses a result that the word cannot hold.
      if (MaybeBound bound = t.rules.correct(xBound, 0); bound && *bound <= t.rules.limit())
        t.expect(t.formulas.correct(x, 0), *bound, x, {x});
    });
  }
}

void words::multiplyByConstant(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, [&](uint64_t x, Bound xBound) {
    MaybeBound bound = t.rules.multiplyByConstant(xBound);
    if (!bound)
      return;
    operands.below(t.q, t.q, [&](uint64_t w) {
      auto [value, second] = encodeConstant(w, t.q, t.rules.constants, t.rules.width);
      t.expect(t.formulas.multiplyByConstant(x, value, second), *bound, UInt128(x) * w, {x, w});
    });
  });
}

void words::constantOf(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  operands.below(t.q, t.q, [&](uint64_t w) {
    if (w != 0 && t.q % 2 == 1)
      t.expect(t.formulas.constantOf(uint64_t((UInt128(w) << t.rules.width) / t.q)), 1, w, {w});
  });
}

void words::encode(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  operands.below(t.q, t.q, [&](uint64_t w) {
    UInt128 shifted = UInt128(w) << t.rules.width;
    auto quotient = uint64_t(shifted / t.q);
    auto scaled = uint64_t(shifted % t.q);
    if (t.q % 2 == 1)
      sweep.expect(t.formulas.quotientOf(scaled) == quotient &&
                       t.formulas.scaledOf(quotient) == scaled,
                   subject, {w});
  });
}

void words::split(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  operands.below(t.q, t.q, [&](uint64_t w) {
    uint64_t word = encodeConstant(w, t.q, Reduction::Split, t.rules.width).value;
    sweep.expect(t.formulas.split(w) == word && t.formulas.unsplit(word) == w, subject, {w});
  });
}

/// The high part takes as much of the sum as it can, and as little.
void words::reduceByHalf(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  unsigned half = t.rules.width / 2;
  for (unsigned bits : {1U, half - 1}) {
    operands.below(UInt128(t.q) << bits, t.q, [&](UInt128 z) {
      for (unsigned lowBits : {half, t.rules.width}) {
        UInt128 low = z % (UInt128(1) << lowBits);
        t.expect(t.formulas.reduceByHalf(uint64_t(low), uint64_t((z - low) >> half)),
                 t.rules.reduceSum(bits).value_or(0), z, {Int128(z >> 64), uint64_t(z), bits},
                 uint64_t(1) << half);
      }
    });
  }
}

/// Each high word takes the largest low word, and the product of a word with itself.
void words::accumulate(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  uint64_t low = ~uint64_t(0) >> (64 - t.rules.width);
  t.eachWord(operands, [&](uint64_t high, Bound highBound) {
    UInt128 sum = UInt128(high) << t.rules.width | low;
    if (MaybeBound bound = t.rules.finishAccumulation(highBound))
      t.expect(t.formulas.reduce(Reduction::Montgomery, sum), *bound, sum, {high}, t.radix());
    t.eachWord(operands, [&](uint64_t x, Bound xBound) {
      UInt128 next = sum + UInt128(x) * x;
      if (MaybeBound bound = t.rules.accumulate(highBound, xBound * xBound))
        sweep.expect(next >= sum && next >> t.rules.width < t.endOf(*bound), subject, {high, x});
    });
  });
}

/// The formula sees only the sum, so each sum is tried, up to eight of the largest products.
void words::dot(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  UInt128 square = UInt128(t.q) * t.q;
  // A product of two bounds is a multiple of this.
  constexpr double kStep = 1.0 / (kGrain * kGrain);
  auto reach = [&](uint64_t steps) { return steps * kStep * (long double)square; };
  auto most =
      uint64_t(t.rules.limit() * t.rules.limit() / kStep) * (t.rules.isGoldilocks() ? 1 : 8);

  for (bool divided : {false, true}) {
    auto boundAt = [&](uint64_t steps) { return t.rules.dot(double(steps) * kStep, 1, divided); };
    uint64_t steps = largest(most, boundAt);
    sweep.expect(reach(steps) <= std::ldexp(1.0L, 2 * int(t.rules.width)), subject, {steps});
    // steps square / 2^16, rounded up. It wraps round to zero at 2^128.
    UInt128 end = (square >> 16) * steps + (((square & 0xffff) * steps + 0xffff) >> 16);
    uint64_t factor = divided && t.rules.products == Reduction::Montgomery ? t.radix() : 1;
    operands.below(end == 0 ? ~end : end, t.q, [&](UInt128 z) {
      uint64_t tightest = std::min(uint64_t((long double)z / reach(1)) + 1, steps);
      t.expect(t.formulas.finishDot(z, divided), boundAt(tightest).value_or(0), z,
               {Int128(z >> 64), uint64_t(z), divided}, factor);
    });
  }
}

void words::combine(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  Reduction reduction = t.rules.combiner();
  uint64_t factor = reduction == Reduction::Montgomery ? t.radix() : 1;
  unsigned widest = t.rules.maxCombineBits();
  for (unsigned bits : {1U, widest / 2, widest}) {
    uint64_t most = largest(1024, [&](uint64_t terms) { return t.rules.combine(terms, bits); });
    for (uint64_t terms : {uint64_t(1), most}) {
      UInt128 term = ((UInt128(1) << bits) - 1) * (t.q - 1);
      sweep.expect(terms <= (~UInt128(0) >> (128 - 2 * t.rules.width)) / term, subject, {terms});
      Bound bound = t.rules.combine(terms, bits).value_or(0);
      operands.below(term * terms + 1, t.q, [&](UInt128 z) {
        t.expect(t.formulas.reduce(reduction, z), bound, z,
                 {Int128(z >> 64), uint64_t(z), terms, bits}, factor);
      });
    }
  }
}

void words::shift(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  operands.below(t.q, t.q, [&](uint64_t x) {
    UInt128 exact = x;
    for (unsigned amount = 0; amount < 3 * t.rules.width; ++amount, exact = 2 * exact % t.q)
      t.expect(t.formulas.shift(x, amount), 1, exact, {x, amount});
  });
}

void words::montgomeryReduced(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  operands.below(UInt128(t.q) << t.rules.width, t.q, [&](UInt128 z) {
    t.expect(t.formulas.montgomeryReduced(z), 1, z, {Int128(z >> 64), uint64_t(z)}, t.radix());
  });
}

} // namespace ringsmith::test
