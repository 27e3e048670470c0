// The operands that a check tries: all of a range, or its extremes and a seeded sample.
#ifndef RINGSMITH_TEST_UNIT_OPERANDS_H
#define RINGSMITH_TEST_UNIT_OPERANDS_H

#include "dialects/Support/NumberTheory.h"

#include <random>

namespace ringsmith::test {

class Operands {
public:
  static constexpr unsigned kAll = 0;

  explicit Operands(unsigned rounds) : rounds(rounds) {}

  /// Calls `visit` on numbers in [0, end). Quotient estimates err most next to multiples of q, and
  /// where the low bits that they drop are all ones.
  template <typename Visit>
  void below(UInt128 end, uint64_t q, Visit visit) {
    if (rounds == kAll) {
      for (UInt128 x = 0; x < end; ++x)
        visit(x);
      return;
    }
    auto offer = [&](UInt128 x) {
      if (x < end)
        visit(x);
    };
    auto around = [&](UInt128 x) {
      for (UInt128 each : {x - 1, x, x + 1})
        offer(each);
    };
    for (UInt128 x : {UInt128(0), UInt128(q / 2), UInt128(q), (end - 1) / q * q, end - 1})
      around(x);
    for (unsigned round = 0; round < rounds; ++round) {
      UInt128 high = end - 1 - draw(end) / 16;
      offer(draw(end));
      offer(draw(end) | ((UInt128(1) << draw(64)) - 1));
      offer(high);
      around(high / q * q);
    }
  }

private:
  UInt128 draw(UInt128 end) {
    UInt128 high = random();
    return (high << 64 | random()) % end;
  }

  unsigned rounds;
  std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed): runs must repeat
};

} // namespace ringsmith::test

#endif
