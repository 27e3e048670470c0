// One property, tried on many operands.
#ifndef RINGSMITH_TEST_UNIT_SWEEP_H
#define RINGSMITH_TEST_UNIT_SWEEP_H

#include "test/unit/Subjects.h"

#include <cstdio>
#include <initializer_list>
#include <string>
#include <utility>

namespace ringsmith::test {

class Sweep {
public:
  explicit Sweep(std::string name) : name(std::move(name)) {}

  /// Counts a case, and prints the first that fails. Wide operands show their low 64 bits.
  void expect(bool holds, const Subject &subject, std::initializer_list<Int128> operands) {
    ++cases;
    if (holds || failures++ > 0)
      return;
    std::printf("%s: fails for q = %lu in a class up to %lu%s, with", name.c_str(), subject.q,
                subject.rules.maxModulus, subject.rules.near ? " (near)" : "");
    for (Int128 operand : operands)
      std::printf(operand < 0 ? " -%lu" : " %lu", uint64_t(operand < 0 ? -operand : operand));
    std::printf("\n");
  }

  /// Whether the property held. A sweep that met no case has shown nothing, and fails too.
  bool finish() const {
    if (cases == 0 || failures > 0)
      std::printf("FAILED %s: %lu of %lu cases\n", name.c_str(), failures, cases);
    return cases > 0 && failures == 0;
  }

  uint64_t getCases() const { return cases; }

private:
  std::string name;
  uint64_t cases = 0;
  uint64_t failures = 0;
};

} // namespace ringsmith::test

#endif
