// Boolean formulas over the outcomes of comparisons, as reduced ordered binary decision diagrams.
// Predicated code needs them. Here R4 still holds a secret unless UP0 is true, but only then does
// the store use R4 as an address:
//
//         PLOP3 P0 = UP0
//     @P0 MOV   R4, address
//         PLOP3 P1 = !UP0
//    @!P1 STG   [R4], R8
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_CONDITIONS_H
#define RINGSMITH_COMPILER_CONSTANTTIME_CONDITIONS_H

#include "llvm/ADT/DenseMap.h"

#include <cstdint>
#include <tuple>
#include <vector>

namespace ringsmith::check {

/// The number of a formula. Equal formulas have equal numbers.
using Condition = uint32_t;
constexpr Condition kNever = 0, kAlways = 1;

class Conditions {
public:
  /// A new variable, for an outcome that is unrelated to all others.
  Condition fresh() { return make(++lastVariable, kAlways, kNever); }

  Condition choose(Condition test, Condition then, Condition otherwise);
  Condition both(Condition a, Condition b) { return choose(a, b, kNever); }
  Condition either(Condition a, Condition b) { return choose(a, kAlways, b); }
  Condition negation(Condition a) { return choose(a, kNever, kAlways); }

  /// Diagrams can grow exponentially, so callers replace a deep one with something weaker.
  bool isDeep(Condition condition) const { return nodes[condition].depth > kMaxDepth; }
  Condition weakened(Condition condition) const { return isDeep(condition) ? kAlways : condition; }

private:
  /// Keeps a diagram below 2^8 nodes. It is an estimate, which trades time against false reports.
  /// Weakening a condition never hides a leak.
  static constexpr uint32_t kMaxDepth = 8;

  /// Later variables are nearer the root. The two leaves have the variable 0.
  struct Node {
    uint32_t variable = 0;
    Condition then = kNever, otherwise = kNever;
    uint32_t depth = 0;
  };
  using Triple = std::tuple<uint32_t, uint32_t, uint32_t>;

  Condition make(uint32_t variable, Condition then, Condition otherwise);

  std::vector<Node> nodes = std::vector<Node>(2);
  llvm::DenseMap<Triple, Condition> unique, chosen;
  uint32_t lastVariable = 0;
};

} // namespace ringsmith::check

#endif
