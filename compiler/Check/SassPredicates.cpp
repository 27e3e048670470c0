#include "compiler/Check/SassPredicates.h"

#include "compiler/Check/Words.h"

using namespace llvm;

namespace ringsmith::check::sass {

void Predicates::forget() {
  numbers.assign(kFirstRegister + kRegisterCount + kFileSize, kUnnumbered);
}

Condition Predicates::numberOf(Register reg) {
  if (numbers[reg] == kUnnumbered)
    numbers[reg] = conditions.fresh();
  return numbers[reg];
}

Condition Predicates::conditionOf(const Operand &predicate) {
  Condition condition = predicate.reg == kLiteral ? kAlways : numberOf(predicate.reg);
  return predicate.isModified ? conditions.negation(condition) : condition;
}

void Predicates::leaveFor(StringRef label) {
  for (Register index = 0; index < kPredicateCount; ++index) {
    numberOf(kFirstPredicate + index);
    numberOf(kFirstUniformPredicate + index);
  }
  auto [entry, isNew] = arrivals.try_emplace(label, numbers);
  for (auto [known, own] : zip(entry->second, numbers))
    if (known != own)
      known = kUnnumbered;
}

bool Predicates::arriveAt(StringRef label) {
  if (!arrivals.contains(label))
    return false;
  leaveFor(label);
  numbers = std::move(arrivals[label]);
  arrivals.erase(label);
  return true;
}

Condition Predicates::outcomeOf(StringRef test, ArrayRef<Operand> inputs) {
  std::string key = test.str();
  for (const Operand &input : inputs) {
    if (!input.parts.empty() || input.descriptor != kLiteral || input.text.starts_with("SR"))
      return conditions.fresh();
    if (input.kind == Operand::Predicate) {
      key += " p" + utostr(conditionOf(input));
    } else if (input.reg == kLiteral) {
      key += " " + input.text.str();
    } else {
      key += " " + input.text.take_until(isAlpha).str() + "r" + utostr(numberOf(input.reg));
      if (test.contains("64"))
        key += ":" + utostr(numberOf(input.word(1)));
    }
  }
  auto [entry, isNew] = outcomes.try_emplace(key);
  if (isNew)
    entry->second = conditions.fresh();
  return entry->second;
}

/// `ISETP.LT.U32.AND.EX P0, PT, a, b, P1, P2` is (a < b, continuing from P2) and P1.
Condition Predicates::evaluateComparison(const Instruction &instruction) {
  ArrayRef<Operand> operands = instruction.operands;
  SmallVector<Operand, 3> inputs = {operands[2], operands[3]};
  append_range(inputs, operands.drop_front(5));

  // Opposite comparisons share an outcome, unless they continue from an earlier one.
  StringRef relation = instruction.modifiers[0];
  bool isOpposite = !instruction.has("EX") && isOneOf(relation, "NE GE GT");
  std::string test = !isOpposite        ? relation.str()
                     : relation == "NE" ? "EQ"
                     : relation == "GE" ? "LT"
                                        : "LE";
  for (StringRef modifier : drop_begin(instruction.modifiers))
    if (!isOneOf(modifier, "AND OR XOR"))
      test += modifier;
  Condition outcome = outcomeOf(test, inputs), other = conditionOf(operands[4]);
  if (isOpposite)
    outcome = conditions.negation(outcome);

  if (instruction.has("XOR"))
    return conditions.choose(outcome, conditions.negation(other), other);
  return instruction.has("OR") ? conditions.either(outcome, other)
                               : conditions.both(outcome, other);
}

/// Bit 4a + 2b + c of a table is its result for the inputs a, b and c.
Condition Predicates::evaluateTable(ArrayRef<Operand> inputs, uint64_t table) {
  if (inputs.empty())
    return table & 1 ? kAlways : kNever;
  ArrayRef<Operand> rest = inputs.drop_front();
  return conditions.choose(conditionOf(inputs[0]), evaluateTable(rest, table >> (1 << rest.size())),
                           evaluateTable(rest, table));
}

/// The condition that an instruction puts in its first operand, if that is understood.
std::optional<Condition> Predicates::evaluate(const Instruction &instruction) {
  ArrayRef<Operand> operands = instruction.operands;
  auto isPredicate = [](const Operand &operand) { return operand.kind == Operand::Predicate; };
  if (operands.size() < 5 || !isPredicate(operands[0]) || instruction.modifiers.empty())
    return std::nullopt;
  if (isOneOf(instruction.opcode, "ISETP UISETP") && isPredicate(operands[4]))
    return evaluateComparison(instruction);
  if (isOneOf(instruction.opcode, "PLOP3 UPLOP3") && operands.size() == 7 && operands[5].number &&
      all_of(operands.slice(2, 3), isPredicate))
    return evaluateTable(operands.slice(2, 3), *operands[5].number);
  if (isOneOf(instruction.opcode, "LOP3 ULOP3"))
    return outcomeOf(join(instruction.modifiers, "."), operands.drop_front(2));
  return std::nullopt;
}

void Predicates::record(const Instruction &instruction, ArrayRef<Register> written) {
  std::optional<Condition> result = evaluate(instruction);
  Register reg = result ? instruction.operands[0].reg : kLiteral;
  if (result && instruction.guard.reg != kLiteral)
    result = conditions.choose(conditionOf(instruction.guard), *result, numberOf(reg));
  for (Register changed : written)
    if (changed < numbers.size())
      numbers[changed] = kUnnumbered;
  if (result && !conditions.isDeep(*result))
    numbers[reg] = *result;
}

} // namespace ringsmith::check::sass
