// Estimates the time of an arithmetic by running its formulas on a machine that only counts.
#ifndef RINGSMITH_COMPILER_TARGET_COST_H
#define RINGSMITH_COMPILER_TARGET_COST_H

#include "compiler/Target/Device.h"
#include "dialects/ModArith/Arithmetic.h"

namespace ringsmith {

/// What a program does to each coefficient.
struct Workload {
  double butterflies = 0;
  double exactProducts = 0;
  /// Products that may keep Montgomery's factor.
  double dividedProducts = 0;
  /// The same, where a loop adds them up in two words if they are Montgomery's.
  double summedProducts = 0;
};

/// The cost of the workload, with the corrections that it needs.
double costOf(const modarith::Arithmetic &rules, const Workload &workload, const Costs &costs);

} // namespace ringsmith

#endif
