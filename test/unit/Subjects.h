// The moduli on which formulas are tried, each in several classes.
#ifndef RINGSMITH_TEST_UNIT_SUBJECTS_H
#define RINGSMITH_TEST_UNIT_SUBJECTS_H

#include "dialects/ModArith/Arithmetic.h"

#include <vector>

namespace ringsmith::test {

using Int128 = __int128;

struct Subject {
  modarith::Arithmetic rules;
  uint64_t q;
};

/// The moduli that `rules` admits, whatever its maxModulus and near are: odd primes, but any number
/// for barrett128. Up to 12 bits these are all of them, and beyond, those at the edges of each
/// length. Each comes as the largest of its class, and under larger maxima.
std::vector<Subject> subjectsOf(modarith::Arithmetic rules);

} // namespace ringsmith::test

#endif
