#include "test/unit/Subjects.h"
#include "dialects/Support/NumberTheory.h"

#include <algorithm>
#include <bit>
#include <set>

namespace ringsmith::test {

using modarith::Arithmetic;
using modarith::Reduction;

constexpr unsigned kEveryModulusWidth = 12;

static uint64_t primeFrom(uint64_t n, int step) {
  while (!isPrime(n))
    n += step;
  return n;
}

static std::set<uint64_t> numbersFor(const Arithmetic &rules) {
  std::set<uint64_t> numbers;
  if (rules.width <= kEveryModulusWidth) {
    for (uint64_t n = 2; n < uint64_t(1) << rules.width; ++n)
      numbers.insert(n);
    return numbers;
  }
  for (unsigned bits = 2; bits < rules.width; ++bits) {
    uint64_t power = uint64_t(1) << bits;
    // The smallest number of this length that is near the power of two.
    uint64_t nearest = power - power / ((uint64_t(1) << rules.foldBits()) + 1);
    numbers.insert({power / 2, power - 2, primeFrom(power / 2, 1), primeFrom(power / 4 * 3, 1),
                    primeFrom(nearest, 1), primeFrom(power, -1)});
    // Split constants serve a modulus up to half a word below the power.
    for (unsigned gap = rules.width / 2 - 8;
         rules.isSplit() && gap < std::min(bits - 1, rules.width / 2); ++gap)
      numbers.insert(primeFrom(power - (uint64_t(1) << gap), 1));
  }
  return numbers;
}

std::vector<Subject> subjectsOf(Arithmetic rules) {
  if (rules.isGoldilocks()) {
    rules.maxModulus = (UInt128(1) << rules.width) - (UInt128(1) << rules.width / 2) + 1;
    return rules.isValid() ? std::vector<Subject>{{rules, rules.maxModulus}}
                           : std::vector<Subject>{};
  }
  bool takesAnyNumber =
      rules.constants == Reduction::Barrett128 && rules.products == Reduction::Barrett128;
  unsigned widest =
      std::min(rules.maxModulusBits(rules.constants), rules.maxModulusBits(rules.products));
  std::vector<Subject> subjects;
  for (uint64_t q : numbersFor(rules)) {
    if (!takesAnyNumber && (q == 2 || !isPrime(q)))
      continue;
    uint64_t sameLength = ~uint64_t(0) >> std::countl_zero(q);
    for (uint64_t maxModulus : std::set{q, sameLength, (uint64_t(1) << widest) - 1}) {
      rules.maxModulus = maxModulus;
      if (rules.isSplit())
        rules.gap = std::max(rules.gapOf(q), rules.gapOf(maxModulus));
      if (maxModulus >= q && rules.isValid())
        subjects.push_back({rules, q});
    }
  }
  return subjects;
}

} // namespace ringsmith::test
