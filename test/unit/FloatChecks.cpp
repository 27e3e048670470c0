#include "compiler/Arithmetic/Formulas.h"
#include "test/unit/Checks.h"
#include "test/unit/RealMachine.h"

namespace ringsmith::test {
namespace {

using modarith::Bound;
using modarith::MaybeBound;

/// The formulas for one subject, and the judge of their results.
struct Trial {
  Trial(const Subject &subject, Sweep &sweep)
      : subject(subject), rules(subject.rules), q(subject.q), sweep(sweep), m(q, rules.width),
        formulas(m, rules) {}

  /// The largest integer within bound q.
  UInt128 reachOf(Bound bound) const { return UInt128(uint64_t(bound * kGrain)) * q / kGrain; }

  /// Visits words of both signs within `most`, with their tightest bounds.
  template <typename Visit>
  void eachWord(Operands &operands, Bound most, Visit visit) const {
    operands.below(reachOf(most) + 1, q, [&](UInt128 x) {
      uint64_t grains = std::max<uint64_t>((x * kGrain + q - 1) / q, 1);
      visit(int64_t(x), Bound(grains) / kGrain);
      visit(-int64_t(x), Bound(grains) / kGrain);
    });
  }

  template <typename Visit>
  void eachConstant(Operands &operands, Visit visit) const {
    operands.below(q, q, [&](uint64_t w) {
      visit(w, std::bit_cast<double>(encodeConstant(w, q, rules.constants, rules.width).value));
    });
  }

  /// Expects an integer that is congruent to `exact`, within a bound that the word can hold.
  void expect(double result, Bound bound, Int128 exact, std::initializer_list<Int128> operands) {
    sweep.expect(bound <= rules.limit() && std::abs(result) <= double(uint64_t(reachOf(bound))) &&
                     double(int64_t(result)) == result && (exact - int64_t(result)) % q == 0,
                 subject, operands);
  }

  const Subject &subject;
  const modarith::Arithmetic &rules;
  uint64_t q;
  Sweep &sweep;
  RealMachine m;
  FloatFormulas<RealMachine> formulas;
};

} // namespace

void reals::addAndSubtract(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, t.rules.limit(), [&](int64_t x, Bound xBound) {
    t.expect(RealMachine::neg(double(x)), t.rules.negate(xBound).value_or(0), -x, {x});
    t.eachWord(operands, t.rules.limit(), [&](int64_t y, Bound yBound) {
      if (MaybeBound bound = t.rules.add(xBound, yBound))
        t.expect(t.m.add(double(x), double(y)), *bound, x + y, {x, y});
      if (MaybeBound bound = t.rules.subtract(xBound, yBound))
        t.expect(t.m.sub(double(x), double(y)), *bound, x - y, {x, y});
    });
  });
}

void reals::fold(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, t.rules.limit(), [&](int64_t x, Bound xBound) {
    t.expect(t.formulas.fold(double(x)), t.rules.correct(xBound, 0).value_or(0), x, {x});
  });
}

void reals::multiplyByConstant(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, t.rules.limit(), [&](int64_t x, Bound xBound) {
    Bound bound = t.rules.multiplyByConstant(xBound).value_or(0);
    t.eachConstant(operands, [&](uint64_t w, double encoded) {
      t.expect(t.formulas.multiply(double(x), encoded), bound, Int128(x) * w, {x, w});
    });
  });
}

void reals::encode(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachConstant(operands, [&](uint64_t w, double encoded) {
    if (t.q % 2 == 1)
      sweep.expect(t.formulas.fold(double(w)) == encoded, subject, {w});
  });
}

void reals::dot(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  t.eachWord(operands, t.rules.limit(), [&](int64_t x, Bound xBound) {
    auto visit = [&](int64_t y, Bound yBound) {
      if (MaybeBound bound = t.rules.dot(xBound * yBound, 1, /*divided=*/false))
        t.expect(t.formulas.multiply(double(x), double(y)), *bound, Int128(x) * y, {x, y});
    };
    // Up to the largest that should be admitted beside x, and then up to twice that.
    for (double share : {0.5, 1.0})
      t.eachWord(operands, std::min(t.rules.limit(), share * t.rules.limit() / xBound), visit);
  });
}

void reals::combine(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  for (unsigned bits = 1; MaybeBound bound = t.rules.combine(1, bits); ++bits) {
    operands.below(UInt128(1) << bits, t.q, [&](uint64_t x) {
      t.eachConstant(operands, [&](uint64_t w, double encoded) {
        t.expect(t.formulas.multiply(double(x), encoded), *bound, Int128(x) * w, {x, w, bits});
      });
    });
  }
}

/// The parts are scaled to the word: in 53 bits, low + 2^32 high with both below 2^51.
void reals::reduceSum(const Subject &subject, Operands &operands, Sweep &sweep) {
  Trial t(subject, sweep);
  unsigned shift = 32 * t.rules.width / 53;
  UInt128 end = UInt128(1) << (t.rules.width - 2);
  for (unsigned bits = 1; MaybeBound bound = t.rules.reduceSum(bits); ++bits) {
    UInt128 most = UInt128(t.q) << bits;
    operands.below(std::min(most, end << shift), t.q, [&](UInt128 sum) {
      // The low part takes as little of the sum as it can, and then as much.
      UInt128 highest = sum >> shift;
      for (UInt128 high : {highest, highest - std::min(highest, (end >> shift) - 1)}) {
        auto low = uint64_t(sum - (high << shift));
        t.expect(t.formulas.foldSum(std::ldexp(double(uint64_t(high)), int(shift)), double(low)),
                 *bound, Int128(sum), {Int128(high), low, bits});
      }
    });
  }
}

} // namespace ringsmith::test
