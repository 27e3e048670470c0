// Holds the formulas of compiler/Arithmetic against the bounds of dialects/ModArith/Arithmetic.h:
// on every operand in narrow words, and on extreme and seeded ones up to the real widths.
#include "test/unit/Checks.h"

using namespace ringsmith;
using namespace ringsmith::test;
using modarith::Arithmetic;
using modarith::Reduction;

namespace {

class Runner {
public:
  void run(const std::string &name, Check *check, const Arithmetic &rules, unsigned rounds) {
    Sweep sweep(name + " (W = " + std::to_string(rules.width) + ", " +
                std::string(nameOf(rules.constants)) + ")");
    Operands operands(rounds);
    for (const Subject &subject : subjectsOf(rules))
      check(subject, operands, sweep);
    ++(sweep.finish() ? passed : failed);
    cases += sweep.getCases();
  }

  int finish() const {
    std::printf("%lu cases\n%u passed, %u failed\n", cases, passed, failed);
    return failed == 0 ? 0 : 1;
  }

private:
  unsigned passed = 0;
  unsigned failed = 0;
  uint64_t cases = 0;
};

/// The rounds of sampling in a word, for a range of one word and for a range of two.
struct Effort {
  unsigned width, single, pair;
};

/// Placing corrections ends only if they reach a reduced word, on which every operation is allowed.
void makesProgress(const Subject &subject, Operands &operands, Sweep &sweep) {
  const Arithmetic &rules = subject.rules;
  operands.below(uint64_t(rules.limit() * kGrain), kGrain, [&](uint64_t grains) {
    modarith::Bound x = modarith::Bound(grains + 1) / kGrain;
    while (std::optional<modarith::Correction> step = rules.nextCorrection(x))
      x = step->result;
    sweep.expect(rules.isExportable(x) && rules.add(x, x) && rules.subtract(x, x) &&
                     rules.negate(x) && rules.multiplyByConstant(x) && rules.dot(x * x, 1, false) &&
                     rules.combine(1, rules.maxCombineBits()),
                 subject, {grains + 1});
  });
}

void runWords(Runner &runner, Effort effort) {
  auto [width, single, pair] = effort;
  auto by = [&](Reduction reduction) {
    bool constantsOnly = reduction < Reduction::Montgomery;
    return Arithmetic{width, 0, false, reduction,
                      constantsOnly ? Reduction::Montgomery : reduction};
  };
  // A double word is one operand, so it gets as many samples as two single ones together.
  unsigned wide = 16 * pair * pair;

  // A word of 8 bits holds no bound above 4.
  bool canSplit = width > 8;

  for (auto i = 0U; i <= unsigned(Reduction::Goldilocks); ++i) {
    Arithmetic rules = by(Reduction(i));
    if (rules.isSplit() && !canSplit)
      continue;
    runner.run("product by a constant", words::multiplyByConstant, rules, pair);
    runner.run("progress", makesProgress, rules, 2);
    if (rules.constantWords() == 1)
      runner.run("sum of products", words::dot, rules, wide);
  }
  runner.run("constant of a quotient", words::constantOf, by(Reduction::Shoup), single);
  runner.run("quotient of a scaled word", words::encode, by(Reduction::Shoup), single);
  if (canSplit)
    runner.run("halves of a constant", words::split, by(Reduction::Split), single);
  runner.run("end of a short sum", words::reduceByHalf, by(Reduction::Montgomery), wide);
  runner.run("sum in two words", words::accumulate, by(Reduction::Montgomery), pair);
  // The other formulas are the same for all ordinary reductions. barrett128 admits most moduli, but
  // at 12 bits only the primes are few enough to try every word on all of them.
  Arithmetic montgomery = by(Reduction::Montgomery);
  Arithmetic anyModulus = by(Reduction::Barrett128);
  Arithmetic ordinary = width == 12 ? montgomery : anyModulus;
  Arithmetic goldilocks = by(Reduction::Goldilocks);
  for (const Arithmetic &rules : {ordinary, goldilocks}) {
    runner.run("add", words::add, rules, pair);
    runner.run("subtract", words::subtract, rules, pair);
    runner.run("negate", words::negate, rules, single);
  }
  runner.run("conditional subtraction", words::subtractIfPossible, ordinary, single);
  runner.run("fold", words::fold, anyModulus, single);
  if (canSplit)
    runner.run("fold", words::fold, by(Reduction::Split), single);
  runner.run("shift", words::shift, goldilocks, single);
  for (const Arithmetic &rules : {montgomery, anyModulus, goldilocks})
    runner.run("combine", words::combine, rules, wide);
  for (const Arithmetic &rules : {montgomery, goldilocks})
    runner.run("reduced Montgomery product", words::montgomeryReduced, rules, wide);
}

void runReals(Runner &runner, Effort effort) {
  Arithmetic rules{effort.width, 0, false, Reduction::Fma, Reduction::Fma};
  runner.run("add and subtract", reals::addAndSubtract, rules, effort.pair);
  runner.run("fold", reals::fold, rules, effort.single);
  runner.run("constant of a word", reals::encode, rules, effort.single);
  runner.run("end of a sum", reals::reduceSum, rules, effort.pair);
  runner.run("product by a constant", reals::multiplyByConstant, rules, effort.pair);
  runner.run("product", reals::dot, rules, effort.pair);
  runner.run("combine", reals::combine, rules, effort.pair);
  runner.run("progress", makesProgress, rules, 2);
}

} // namespace

int main() {
  constexpr unsigned kAll = Operands::kAll;
  Runner runner;
  for (Effort effort :
       {Effort{8, kAll, kAll}, {12, kAll, 1}, {16, 200, 4}, {32, 100, 4}, {64, 100, 4}})
    runWords(runner, effort);
  for (Effort effort : {Effort{8, kAll, kAll}, {9, kAll, kAll}, {16, kAll, 4}, {53, 100, 2}})
    runReals(runner, effort);
  return runner.finish();
}
