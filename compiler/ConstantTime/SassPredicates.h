// Works out which condition each predicate register holds. ptxas copies, combines, recomputes and
// spills predicates freely, so one condition guards instructions under many names.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_SASSPREDICATES_H
#define RINGSMITH_COMPILER_CONSTANTTIME_SASSPREDICATES_H

#include "compiler/ConstantTime/SassSyntax.h"

#include "llvm/ADT/StringMap.h"

#include <array>

namespace ringsmith::check::sass {

/// Gives equal numbers to registers that hold equal values, in one pass down the listing.
class Predicates {
public:
  explicit Predicates(Conditions &conditions) : conditions(conditions) { forget(); }

  Condition conditionOf(const Operand &predicate);
  /// Notes what an instruction did to the registers that it wrote.
  void record(const Instruction &instruction, llvm::ArrayRef<Register> written);

  /// Notes a branch to a label further down.
  void leaveFor(llvm::StringRef label);
  /// Keeps the numbers on which all forward paths to a label agree. Returns whether a branch leads
  /// to the label.
  bool arriveAt(llvm::StringRef label);
  /// Forgets all numbers: at the head of a loop or a function, and after a call.
  void forget();

private:
  /// Each register's number. That of a predicate is its condition, and that of a word is a
  /// condition that only identifies its value.
  using Numbers = std::vector<Condition>;
  /// Numbers are handed out when they are first needed.
  static constexpr Condition kUnnumbered = ~0u;
  /// For each bit of a word, the condition under which it is set, or `kUnnumbered`.
  using Bits = std::array<Condition, 32>;

  Condition numberOf(Register reg);
  Bits bitsOf(const Operand &word);
  /// The condition under which the word has a bit of the mask set, if all those bits are known.
  std::optional<Condition> testBits(const Operand &word, uint32_t mask);
  /// The bits of the first operand, if the instruction packs predicates into it.
  std::optional<Bits> evaluateBits(const Instruction &instruction);
  /// The new numbers of the registers that the instruction writes, where they are understood.
  llvm::SmallVector<std::pair<Register, Condition>> evaluateResults(const Instruction &instruction);
  std::optional<Condition> evaluate(const Instruction &instruction);
  /// The number of the first operand, if it is a copy or a simple function of other words.
  std::optional<Condition> evaluateWord(const Instruction &instruction);
  Condition evaluateComparison(const Instruction &instruction);
  Condition evaluateTable(llvm::ArrayRef<Operand> inputs, uint64_t table);
  /// The outcome of a test, which is the same condition whenever the inputs have the same values.
  Condition outcomeOf(llvm::StringRef test, llvm::ArrayRef<Operand> inputs);

  Conditions &conditions;
  Numbers numbers;
  llvm::StringMap<Numbers> arrivals;
  llvm::StringMap<Condition> outcomes;
  /// The bits of each word that holds packed predicates, by the word's number.
  llvm::DenseMap<Condition, Bits> packedWords;
};

} // namespace ringsmith::check::sass

#endif
