#include "compiler/Target/Cost.h"
#include "compiler/Arithmetic/Formulas.h"

namespace ringsmith {
namespace {

using modarith::Arithmetic;
using modarith::Bound;
using modarith::MaybeBound;

/// A value is just whether it varies: work on a modulus's constants is shared, and so free.
class CountingMachine {
public:
  using Word = bool;
  using Half = bool;
  using Wide = bool;

  CountingMachine(const Costs &costs, unsigned width, double &total)
      : costs(costs), parts(width > costs.nativeBits ? 2 : 1), total(total) {
    // Each half of a product of 52 bits is one instruction, as fast as an addition.
    if (width == modarith::kIfmaWidth) {
      parts = 1;
      this->costs.multiplyWide = multiply = costs.add;
    }
  }

  static Word constant(uint64_t) { return false; }
  static Word parameter(Parameter) { return false; }
  static Word multiple(uint64_t) { return false; }
  static Word low(Wide z) { return z; }
  static Word high(Wide z) { return z; }
  static Half lowHalf(Word x) { return x; }
  static Half highHalf(Word x) { return x; }

  Word add(Word x, Word y) { return count(x || y, parts * costs.add); }
  Word sub(Word x, Word y) { return add(x, y); }
  Word bitAnd(Word x, Word y) { return add(x, y); }
  Word bitOr(Word x, Word y) { return add(x, y); }
  Word shiftLeft(Word x, Word y) { return add(x, y); }
  Word shiftRight(Word x, Word y) { return add(x, y); }
  Word min(Word x, Word y) { return add(x, y); }
  Word less(Word x, Word y) { return add(x, y); }
  Word isNegative(Word x) { return count(x, costs.add); }
  Word select(Word condition, Word, Word) { return add(condition, condition); }
  Wide addWide(Wide x, Wide y) { return add(add(x, y), y); }

  static bool hasWideMin() { return false; }
  static bool hasAddMin() { return false; }
  static bool hasCarries() { return false; }

  Word mul(Word x, Word y) {
    double crossTerms = costs.hasDoubleProduct ? 0 : 2;
    return count(x || y, parts == 1 ? multiply : costs.multiplyWide + crossTerms);
  }
  Word addProduct(Word sum, Word x, Word y) { return add(sum, mul(x, y)); }
  Wide multiplyWide(Word x, Word y) {
    return count(x || y, parts == 1 ? costs.multiplyWide : 4 * (costs.multiplyWide + costs.add));
  }
  Word multiplyHalves(Half x, Half y) { return count(x || y, parts == 1 ? 1 : costs.multiplyWide); }
  Word addHalves(Word sum, Half x, Half y) { return count(multiplyHalves(x, y) || sum, costs.add); }
  Wide addWideProduct(Wide sum, Word x, Word y) { return addWide(multiplyWide(x, y), sum); }
  Word crossHigh(Word x, Word y) { return addHalves(multiplyHalves(x, y), x, y); }
  Word addHalvesHigh(Word sum, Half x, Half y) { return add(sum, multiplyHalves(x, y)); }

private:
  bool count(bool varies, double cost) {
    total += varies ? cost : 0;
    return varies;
  }

  Costs costs;
  /// How many native words make one of ours.
  int parts;
  double multiply = 1;
  double &total;
};

class CountingFloatMachine {
public:
  struct Real {};

  CountingFloatMachine(const Costs &costs, double &total) : cost(costs.fma64), total(total) {}

  static Real real(double) { return {}; }
  static Real modulus() { return {}; }
  static Real reciprocal() { return {}; }
  static Real neg(Real) { return {}; }
  Real add(Real, Real) { return fma({}, {}, {}); }
  Real sub(Real, Real) { return fma({}, {}, {}); }
  Real mul(Real, Real) { return fma({}, {}, {}); }
  Real fma(Real, Real, Real) {
    total += cost;
    return {};
  }

private:
  double cost;
  double &total;
};

/// Follows one coefficient through a transform and a product.
class Estimator {
public:
  Estimator(const Arithmetic &rules, const Costs &costs)
      : rules(rules), foldPrice(costs.foldPrice(rules.width)), words(costs, rules.width, total),
        reals(costs, total) {}

  double butterfly() {
    constexpr int kStages = 16;
    total = 0;
    for (int stage = 0; stage < kStages; ++stage) {
      Bound y = bound;
      Bound product = correctUntil(y, [&] { return rules.multiplyByConstant(y); });
      if (rules.isFloat()) {
        auto t = FloatFormulas(reals, rules).multiply({}, {});
        reals.sub(t, reals.add(t, t));
      } else {
        UnsignedFormulas formulas(words, rules);
        bool t = formulas.multiplyByConstant(true, true, true);
        formulas.subtract(t, formulas.add(t, t), product);
      }
      while (!rules.subtract(bound, product))
        correct(bound >= product ? bound : product);
      bound = rules.subtract(bound, product).value_or(0);
    }
    return total / kStages;
  }

  /// The product of two results of the transform, brought back to a small bound.
  double product(bool divided) {
    total = 0;
    Bound x = bound;
    Bound y = bound;
    while (!rules.dot(x * y, 1, divided))
      correct(x >= y ? x : y);
    Bound result = rules.dot(x * y, 1, divided).value_or(0);
    correctUntil(result, [&] { return result <= 2 ? MaybeBound(result) : std::nullopt; });
    if (rules.isFloat())
      FloatFormulas(reals, rules).multiply({}, {});
    else
      UnsignedFormulas(words, rules).finishDot(words.multiplyWide(true, true), divided);
    return total;
  }

  /// A term of a loop's sum.
  double summand() {
    if (rules.products != modarith::Reduction::Montgomery)
      return product(/*divided=*/true);
    total = 0;
    UnsignedFormulas(words, rules).correct(words.addWide(words.multiplyWide(true, true), true), 2);
    return total;
  }

private:
  void correct(Bound &x) {
    modarith::Correction step = rules.nextCorrection(x, foldPrice).value_or(modarith::Correction{});
    x = step.result;
    if (rules.isFloat())
      FloatFormulas(reals, rules).fold({});
    else
      UnsignedFormulas(words, rules).correct(true, step.multiple);
  }

  template <typename Operation>
  Bound correctUntil(Bound &x, Operation operation) {
    while (!operation())
      correct(x);
    return operation().value_or(0);
  }

  Arithmetic rules;
  int foldPrice;
  double total = 0;
  Bound bound = 1;
  CountingMachine words;
  CountingFloatMachine reals;
};

} // namespace

double costOf(const Arithmetic &rules, const Workload &workload, const Costs &costs) {
  Estimator estimator(rules, costs);
  double cost = workload.butterflies * estimator.butterfly();
  cost += workload.exactProducts * estimator.product(/*divided=*/false);
  cost += workload.summedProducts * estimator.summand();
  return cost + workload.dividedProducts * estimator.product(/*divided=*/true);
}

} // namespace ringsmith
