#include "compiler/ConstantTime/Conditions.h"

#include <algorithm>

namespace ringsmith::check {

Condition Conditions::make(uint32_t variable, Condition then, Condition otherwise) {
  if (then == otherwise)
    return then;
  auto [entry, isNew] = unique.try_emplace({variable, then, otherwise}, nodes.size());
  if (isNew)
    nodes.push_back(
        {variable, then, otherwise, 1 + std::max(nodes[then].depth, nodes[otherwise].depth)});
  return entry->second;
}

Condition Conditions::choose(Condition test, Condition then, Condition otherwise) {
  if (test == kAlways || then == otherwise)
    return then;
  if (test == kNever)
    return otherwise;
  if (then == kAlways && otherwise == kNever)
    return test;
  if (auto known = chosen.find({test, then, otherwise}); known != chosen.end())
    return known->second;

  uint32_t top = std::max({nodes[test].variable, nodes[then].variable, nodes[otherwise].variable});
  auto given = [&](bool outcome) {
    auto fix = [&](Condition condition) {
      const Node &node = nodes[condition];
      return node.variable != top ? condition : outcome ? node.then : node.otherwise;
    };
    return choose(fix(test), fix(then), fix(otherwise));
  };
  Condition result = make(top, given(true), given(false));
  return chosen[{test, then, otherwise}] = result;
}

} // namespace ringsmith::check
