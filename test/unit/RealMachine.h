// A machine for FloatFormulas that computes, with a significand of 53 bits or of at most 16.
//
// With W <= 16, no exact result in the formulas spans more than 3W bits. A double holds it, so
// cutting that double to W bits is the only rounding.
#ifndef RINGSMITH_TEST_UNIT_REALMACHINE_H
#define RINGSMITH_TEST_UNIT_REALMACHINE_H

#include <bit>
#include <cmath>
#include <cstdint>

namespace ringsmith::test {

class RealMachine {
public:
  using Real = double;

  RealMachine(uint64_t q, unsigned width)
      : dropped(53 - width), q(real(double(q))), inverse(real(1 / double(q))) {}

  /// Rounds to the nearest, and a tie to the even one.
  Real real(double x) const {
    if (dropped == 0)
      return x;
    auto bits = std::bit_cast<uint64_t>(x);
    bits += (uint64_t(1) << (dropped - 1)) - 1 + (bits >> dropped & 1);
    return std::bit_cast<double>(bits >> dropped << dropped);
  }

  Real modulus() const { return q; }
  Real reciprocal() const { return inverse; }
  Real add(Real x, Real y) const { return real(x + y); }
  Real sub(Real x, Real y) const { return real(x - y); }
  Real mul(Real x, Real y) const { return real(x * y); }
  static Real neg(Real x) { return -x; }
  Real fma(Real x, Real y, Real z) const { return real(std::fma(x, y, z)); }

private:
  unsigned dropped;
  Real q;
  Real inverse;
};

} // namespace ringsmith::test

#endif
