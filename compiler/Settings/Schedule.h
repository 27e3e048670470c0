// The choices that change a program's speed and never its result. Heuristics make those left out.
#ifndef RINGSMITH_COMPILER_SETTINGS_SCHEDULE_H
#define RINGSMITH_COMPILER_SETTINGS_SCHEDULE_H

#include "dialects/ModArith/Arithmetic.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

namespace ringsmith {

/// A number for each pass of the transforms, one for all of them, or none.
struct PerPass {
  std::vector<unsigned> values;

  std::optional<unsigned> at(int pass) const;
};

/// Arithmetic that is forced on some limbs.
struct ArithmeticChoice {
  /// Rows of the basis. Empty means all.
  std::vector<unsigned> limbs;
  std::optional<unsigned> width;
  std::optional<modarith::Reduction> constants;
  std::optional<modarith::Reduction> products;
};

enum class MixLowering : uint8_t { Words, Bytes };

struct Schedule {
  static constexpr unsigned kVersion = 1;

  /// The index bits of each pass of a transform, from the high bits down.
  std::vector<unsigned> passes;
  PerPass registerBits;
  PerPass threads;
  PerPass registerCap;
  std::vector<ArithmeticChoice> arithmetic;
  std::optional<MixLowering> mix;
  /// A mix whose sums have at most this many terms joins the kernel that uses it.
  std::optional<unsigned> fusedMixTerms;

  static llvm::Expected<Schedule> read(llvm::StringRef path);
  llvm::json::Object toJson() const;
};

} // namespace ringsmith

#endif
