// How wide the exact result of each operation is.
#ifndef RINGSMITH_DIALECTS_WIDE_WIDTH_H
#define RINGSMITH_DIALECTS_WIDE_WIDTH_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

namespace ringsmith::wide {

/// The range [0, 2^magnitude) or, if signed, [-2^magnitude, 2^magnitude).
struct Width {
  int64_t magnitude = 1;
  bool isSigned = false;

  bool operator==(const Width &) const = default;
  int64_t bits() const { return magnitude + (isSigned ? 1 : 0); }

  /// The narrowest width that holds the integers of both widths.
  Width either(Width y) const { return {std::max(magnitude, y.magnitude), isSigned || y.isSigned}; }
  Width plus(Width y) const { return either(y).shiftedLeft(1); }
  Width minus(Width y) const {
    return {(isSigned || y.isSigned ? plus(y) : either(y)).magnitude, true};
  }
  Width negated() const { return {bits(), true}; }

  Width times(Width y) const {
    if (*this == Width() || y == Width())
      return *this == Width() ? y : *this;
    return {magnitude + y.magnitude + (isSigned && y.isSigned ? 1 : 0), isSigned || y.isSigned};
  }

  Width shiftedLeft(int64_t amount) const { return {magnitude + amount, isSigned}; }
  Width shiftedRight(int64_t amount) const {
    return {std::max<int64_t>(magnitude - amount, isSigned ? 0 : 1), isSigned};
  }

  Width summed(int64_t terms) const { return shiftedLeft(llvm::Log2_64_Ceil(terms)); }
  Width convolved(Width y, int64_t terms, bool negacyclic) const {
    Width sum = times(y).summed(terms);
    return {sum.magnitude, sum.isSigned || negacyclic};
  }
  Width filtered(llvm::ArrayRef<int64_t> weights) const {
    uint64_t total = 0;
    for (int64_t weight : weights)
      total += std::abs(weight);
    return {magnitude + int64_t(std::bit_width(total)), true};
  }
};

inline llvm::hash_code hash_value(Width width) { // NOLINT(readability-identifier-naming)
  return llvm::hash_combine(width.magnitude, width.isSigned);
}

} // namespace ringsmith::wide

#endif
