// The choices that change a program's speed and never its result. Heuristics make those left out.
#ifndef RINGSMITH_COMPILER_TARGET_SCHEDULE_H
#define RINGSMITH_COMPILER_TARGET_SCHEDULE_H

#include "compiler/Target/Json.h"
#include "dialects/ModArith/Arithmetic.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

namespace ringsmith {

/// An error that another schedule would avoid.
struct ScheduleError : llvm::ErrorInfo<ScheduleError>, Complaint {
  static inline char ID = 0; // NOLINT(*-identifier-naming)

  explicit ScheduleError(Complaint complaint) : Complaint(std::move(complaint)) {}
  void log(llvm::raw_ostream &stream) const override { stream << Complaint::message; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }
};

/// A choice for each of several things, one for all of them, or none.
template <typename T>
struct Choices {
  std::vector<T> values;

  /// To something without an index, only a choice for all applies.
  std::optional<T> at(std::optional<unsigned> index) const {
    if (values.size() == 1)
      return values.front();
    if (index && *index < values.size())
      return values[*index];
    return std::nullopt;
  }
};

/// Arithmetic that is forced on some limbs.
struct ArithmeticChoice {
  /// Indices in the basis. Empty means all.
  std::vector<unsigned> limbs;
  std::optional<unsigned> width;
  std::optional<modarith::Reduction> constants;
  std::optional<modarith::Reduction> products;
};

/// The first value of each enumeration is one that every device can take.
enum class Cut : uint8_t { AfterForward, BeforeInverse };
enum class ExchangePath : uint8_t { Shared, Shuffle };
enum class TwiddlePath : uint8_t { Direct, Shared, Shuffle, Generated, Registers };
enum class LoadPath : uint8_t { Direct, Async };
enum class TwiddleTables : uint8_t { Full, Compact };
enum class Hadamard : uint8_t { Plain, Karatsuba };
enum class MixLowering : uint8_t { Words, Bytes };
enum class Product : uint8_t { Primes, Goldilocks, Karatsuba };

/// The choices for one kernel.
struct KernelChoice {
  std::optional<std::string> name;
  std::optional<unsigned> registerBits, threads, registerCap, cluster, repeat;
  std::optional<ExchangePath> exchange;
  std::optional<TwiddlePath> twiddlePath;
  std::optional<LoadPath> loads;
  std::optional<MixLowering> mix;
};

struct Schedule {
  static constexpr unsigned kVersion = 1;
  /// A thread holds up to 32 words of a fragment, and a block has up to 1,024 threads.
  static constexpr unsigned kMaxRegisterBits = 5, kMaxThreadBits = 10;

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
  Choices<LoadPath> loads;
  /// These override the choices for a pass.
  std::vector<KernelChoice> kernels;

  std::optional<TwiddleTables> twiddles;
  std::optional<Hadamard> hadamard;
  std::vector<ArithmeticChoice> arithmetic;
  /// For each body that walks the limbs.
  Choices<MixLowering> mix;
  /// A mix whose sums have at most this many terms joins the kernel that uses it.
  std::optional<unsigned> fusedMixTerms;

  static llvm::Expected<Schedule> read(llvm::StringRef path);
  /// For each key: the values that it takes, and the oldest GPU on which it is a choice.
  static llvm::json::Object describeKeys();
  llvm::json::Object toJson() const;
  /// Fails if an entry asks for something that this architecture lacks. A CPU's is zero.
  llvm::Error checkAgainst(unsigned architecture) const;
  /// What applies to a kernel: its own choices, then those of its NTT pass or of its mix.
  KernelChoice choiceFor(llvm::StringRef kernel, std::optional<unsigned> pass,
                         std::optional<unsigned> mixNumber) const;
  bool hasPerPassEntries() const;
  /// The name of an entry whose list does not suit that many passes, if there is one.
  std::optional<llvm::StringRef> findMismatch(size_t passCount) const;
};

} // namespace ringsmith

#endif
