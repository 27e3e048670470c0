#include "compiler/ConstantTime/SassPredicates.h"

#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::sass {

/// The first `kSlotCount` words of the stack frame are numbered too, after the registers. One more
/// slot stands for all the other words, and never has a number. The count is an estimate, which
/// trades the size of each list of numbers against false reports on kernels that spill more.
constexpr Register kFirstSlot = kFirstRegister + kRegisterCount + kFileSize;
constexpr int64_t kSlotCount = 512;

void Predicates::forget() { numbers.assign(kFirstSlot + kSlotCount + 1, kUnnumbered); }

/// Each register that an STL or LDL moves, with its slot. Empty if the slots are not known.
static SmallVector<std::pair<Register, Register>> spillsOf(const Instruction &instruction) {
  if (!isOneOf(instruction.opcode, "STL LDL") || instruction.operands.size() != 2 ||
      !all_of(instruction.modifiers, [](StringRef name) { return isOneOf(name, "LU 64 128"); }))
    return {};
  bool stores = instruction.opcode == "STL";
  const Operand &address = instruction.operands[!stores], &data = instruction.operands[stores];
  int64_t offset = address.number.value_or(-1);
  int64_t words = instruction.has("128") ? 4 : instruction.has("64") ? 2 : 1;
  if (address.parts.size() != 1 || address.parts[0].reg != kStackPointer ||
      !address.parts[0].suffix.empty() || offset < 0 || offset % 4 != 0)
    return {};
  SmallVector<std::pair<Register, Register>> spills;
  for (int64_t word = 0; word < words; ++word)
    spills.emplace_back(data.word(word), kFirstSlot + std::min(offset / 4 + word, kSlotCount));
  return spills;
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

Predicates::Bits Predicates::bitsOf(const Operand &word) {
  Bits bits;
  bits.fill(isOneOf(word.text, "RZ URZ") ? kNever : kUnnumbered);
  if (word.kind != Operand::Word || word.reg == kLiteral || word.isModified)
    return bits;
  auto packed = packedWords.find(numberOf(word.reg));
  return packed == packedWords.end() ? bits : packed->second;
}

std::optional<Condition> Predicates::testBits(const Operand &word, uint32_t mask) {
  Condition any = kNever;
  for (auto [index, bit] : enumerate(bitsOf(word))) {
    if (!(mask >> index & 1))
      continue;
    if (bit == kUnnumbered || conditions.isDeep(any))
      return std::nullopt;
    any = conditions.either(any, bit);
  }
  return any;
}

/// The literal of a LOP3 whose last operands are `word, literal, RZ, table, !PT`.
static std::optional<uint32_t> literalOf(const Instruction &instruction, int64_t table) {
  ArrayRef<Operand> operands = ArrayRef(instruction.operands).take_back(5);
  if (!isOneOf(instruction.opcode, "LOP3 ULOP3") || instruction.has("PAND") ||
      operands.size() < 5 || operands[1].kind != Operand::Other || operands[3].number != table ||
      !isOneOf(operands[4].text, "!PT !UPT"))
    return std::nullopt;
  return operands[1].number;
}

std::optional<Predicates::Bits> Predicates::evaluateBits(const Instruction &instruction) {
  ArrayRef<Operand> operands = instruction.operands;
  if (std::optional<Packing> packing = packingOf(instruction); packing && packing->packs) {
    Bits bits = bitsOf(operands[2]);
    for (auto [predicate, index] : packing->bits)
      bits[index] = numberOf(predicate);
    return bits;
  }
  std::optional<uint32_t> kept = literalOf(instruction, kAndTable);
  std::optional<uint32_t> set = literalOf(instruction, kOrTable);
  if ((!kept && !set) || operands.size() != 6)
    return std::nullopt;
  Bits bits = bitsOf(operands[1]);
  for (auto [index, bit] : enumerate(bits))
    if ((kept ? ~*kept : *set) >> index & 1)
      bit = kept ? kNever : kAlways;
  return bits;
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
  if (isOneOf(test, "EQ EQU32") && isOneOf(operands[3].text, "RZ URZ"))
    if (std::optional<Condition> isSet = testBits(operands[2], kAllBits))
      outcome = conditions.negation(*isSet);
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
  if (std::optional<uint32_t> mask = literalOf(instruction, kAndTable);
      mask && operands.size() == 7)
    if (std::optional<Condition> isSet = testBits(operands[2], *mask))
      return isSet;
  if (isOneOf(instruction.opcode, "LOP3 ULOP3"))
    return outcomeOf(join(instruction.modifiers, "."), operands.drop_front(2));
  return std::nullopt;
}

/// When it is short of registers, ptxas computes a thread's index anew for each comparison, so the
/// words that lead to a comparison need numbers too.
std::optional<Condition> Predicates::evaluateWord(const Instruction &instruction) {
  ArrayRef<Operand> operands = instruction.operands;
  if (operands.size() < 2 || operands[0].kind != Operand::Word || operands[0].reg == kLiteral ||
      conditionOf(instruction.guard) != kAlways)
    return std::nullopt;
  const Operand &source = operands.back();
  bool copies =
      (instruction.opcode == "MOV" && instruction.modifiers.empty() && operands.size() == 2) ||
      (instruction.opcode == "IMAD" && instruction.has("MOV") && operands[1].text == "RZ");
  if (copies && source.kind == Operand::Word && source.reg != kLiteral && !source.isModified)
    return numberOf(source.reg);
  if (instruction.opcode == "S2R" && source.text.starts_with("SR_TID"))
    return outcomeOf(source.text, {});
  bool hasLiteral = any_of(operands, [](const Operand &each) { return each.number.has_value(); });
  if (!isOneOf(instruction.opcode, "LOP3 SHF VIADD") || !hasLiteral || instruction.has("U64 S64"))
    return std::nullopt;
  return outcomeOf(instruction.opcode.str() + join(instruction.modifiers, "."),
                   operands.drop_front());
}

SmallVector<std::pair<Register, Condition>>
Predicates::evaluateResults(const Instruction &instruction) {
  ArrayRef<Operand> operands = instruction.operands;
  Condition guard = conditionOf(instruction.guard);
  auto guarded = [&](Condition next, Condition old) {
    if (guard == kAlways || next == kUnnumbered)
      return next;
    Condition merged = old == kUnnumbered ? old : conditions.choose(guard, next, old);
    return merged == kUnnumbered || conditions.isDeep(merged) ? kUnnumbered : merged;
  };

  SmallVector<std::pair<Register, Condition>> results;
  if (std::optional<Condition> result = evaluate(instruction)) {
    if (!conditions.isDeep(*result))
      results.emplace_back(operands[0].reg, guarded(*result, numberOf(operands[0].reg)));
  } else if (std::optional<Bits> bits = evaluateBits(instruction)) {
    for (auto [next, old] : zip(*bits, bitsOf(operands[0])))
      next = guarded(next, old);
    results.emplace_back(operands[0].reg, evaluateWord(instruction).value_or(conditions.fresh()));
    packedWords[results.back().second] = *bits;
  } else if (std::optional<Condition> word = evaluateWord(instruction)) {
    results.emplace_back(operands[0].reg, *word);
  } else if (std::optional<Packing> packing = packingOf(instruction)) {
    Bits packed = bitsOf(operands[1]);
    for (auto [predicate, index] : packing->bits)
      results.emplace_back(predicate, guarded(packed[index], numberOf(predicate)));
  }
  for (auto [reg, slot] : spillsOf(instruction)) {
    bool isKnown = guard == kAlways && reg != kLiteral && slot < kFirstSlot + kSlotCount;
    if (instruction.opcode == "STL")
      results.emplace_back(slot, isKnown ? numberOf(reg) : kUnnumbered);
    else if (isKnown)
      results.emplace_back(reg, numbers[slot]);
  }
  return results;
}

void Predicates::record(const Instruction &instruction, ArrayRef<Register> written) {
  auto results = evaluateResults(instruction);
  for (Register changed : written)
    if (changed < kFirstSlot)
      numbers[changed] = kUnnumbered;
  if (is_contained(written, kStackPointer) ||
      (isOneOf(instruction.opcode, "ST STL") && spillsOf(instruction).empty()))
    std::fill(numbers.begin() + kFirstSlot, numbers.end(), kUnnumbered);
  for (auto [reg, number] : results)
    numbers[reg] = number;
}

} // namespace ringsmith::check::sass
