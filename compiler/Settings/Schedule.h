// The choices that change a program's speed and never its result. Heuristics make those left out.
#ifndef RINGSMITH_COMPILER_SETTINGS_SCHEDULE_H
#define RINGSMITH_COMPILER_SETTINGS_SCHEDULE_H

#include "dialects/ModArith/Arithmetic.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

namespace ringsmith {

/// A choice for each of several things, one for all of them, or none.
template <typename T>
struct Choices {
  std::vector<T> values;

  /// A negative index is something that only a choice for all applies to.
  std::optional<T> at(int index) const {
    if (values.size() == 1)
      return values.front();
    if (index >= 0 && unsigned(index) < values.size())
      return values[index];
    return std::nullopt;
  }
};

/// Arithmetic that is forced on some limbs.
struct ArithmeticChoice {
  /// Rows of the basis. Empty means all.
  std::vector<unsigned> limbs;
  std::optional<unsigned> width;
  std::optional<modarith::Reduction> constants;
  std::optional<modarith::Reduction> products;
};

/// In each enumeration the first is what a CPU takes.
enum class Cut : uint8_t { AfterForward, BeforeInverse };
enum class ExchangePath : uint8_t { Shared, Shuffle };
enum class TwiddlePath : uint8_t { Direct, Shared, Shuffle };
enum class TwiddleTables : uint8_t { Full, Compact };
enum class Hadamard : uint8_t { Plain, Karatsuba };
enum class MixLowering : uint8_t { Words, Bytes };
enum class Product : uint8_t { Primes, Goldilocks, Karatsuba };

struct Schedule {
  static constexpr unsigned kVersion = 1;

  /// The fingerprint of the program that it was made for, if it says.
  std::string program;

  /// How wide integers and polynomials of them are multiplied.
  std::optional<Product> product;
  std::optional<unsigned> primeBits, karatsubaDepth;

  /// The index bits of each pass of a transform, from the high bits down.
  std::vector<unsigned> passes;
  /// Where values go through memory although they need not.
  std::vector<Cut> cuts;

  /// For each pass.
  Choices<unsigned> registerBits, threads, registerCap, cluster, repeat;
  Choices<ExchangePath> exchange;
  Choices<TwiddlePath> twiddlePath;

  std::optional<TwiddleTables> twiddles;
  std::optional<Hadamard> hadamard;
  std::vector<ArithmeticChoice> arithmetic;
  /// For each body that walks the limbs.
  Choices<MixLowering> mix;
  /// A mix whose sums have at most this many terms joins the kernel that uses it.
  std::optional<unsigned> fusedMixTerms;

  static llvm::Expected<Schedule> read(llvm::StringRef path);
  llvm::json::Object toJson() const;
  /// The name of an entry whose list does not suit that many passes, if there is one.
  std::optional<llvm::StringRef> findMismatch(size_t passCount) const;
};

} // namespace ringsmith

#endif
