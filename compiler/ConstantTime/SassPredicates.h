// Works out which condition each predicate register holds. ptxas copies, combines, recomputes and
// spills predicates freely, so one condition guards instructions under many names.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_SASSPREDICATES_H
#define RINGSMITH_COMPILER_CONSTANTTIME_SASSPREDICATES_H

#include "compiler/ConstantTime/SassSyntax.h"

#include "llvm/ADT/StringMap.h"

#include <array>

namespace ringsmith::check::sass {

/// Value numbering, in one pass down the listing.
class Predicates {
public:
  explicit Predicates(Conditions &conditions) : conditions(conditions) { forget(); }

  Condition conditionOf(const Operand &predicate);
  /// Notes what an instruction did to the registers that it wrote.
  void record(const Instruction &instruction, llvm::ArrayRef<Register> written);

  /// Notes a branch to a label further down.
  void leaveFor(llvm::StringRef label);
  /// Keeps what all the ways down to a label agree on. Returns whether a branch leads there.
  bool arriveAt(llvm::StringRef label);
  /// For the head of a loop or a function, and after a call.
  void forget();

private:
  /// A predicate's condition. For a word, a condition that only identifies its value.
  using Numbers = std::vector<Condition>;
  /// Numbers are handed out when they are first needed.
  static constexpr Condition kUnnumbered = ~0u;
  /// When each bit of a word is set, or `kUnnumbered`.
  using Bits = std::array<Condition, 32>;

  Condition numberOf(Register reg);
  Bits bitsOf(const Operand &word);
  /// When the word has one of these bits set, if they are all known.
  std::optional<Condition> testBits(const Operand &word, uint32_t mask);
  /// The bits of the first operand, if the instruction packs predicates into it.
  std::optional<Bits> evaluateBits(const Instruction &instruction);
  /// The registers whose new numbers are understood.
  llvm::SmallVector<std::pair<Register, Condition>> evaluateResults(const Instruction &instruction);
  std::optional<Condition> evaluate(const Instruction &instruction);
  /// The number of the first operand, if it is a copy or a simple function of other words.
  std::optional<Condition> evaluateWord(const Instruction &instruction);
  Condition evaluateComparison(const Instruction &instruction);
  Condition evaluateTable(llvm::ArrayRef<Operand> inputs, uint64_t table);
  /// The same condition whenever this test is made of the same values.
  Condition outcomeOf(llvm::StringRef test, llvm::ArrayRef<Operand> inputs);

  Conditions &conditions;
  Numbers numbers;
  llvm::StringMap<Numbers> arrivals;
  llvm::StringMap<Condition> outcomes;
  /// By the number of the word.
  llvm::DenseMap<Condition, Bits> packedWords;
};

} // namespace ringsmith::check::sass

#endif
