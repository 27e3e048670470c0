#include "compiler/ConstantTime/SassSyntax.h"

#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::sass {

static std::optional<int64_t> parseNumber(StringRef text) {
  int64_t number;
  return text.getAsInteger(0, number) ? std::nullopt : std::optional(number);
}

static Operand parseScalar(StringRef text) {
  Operand operand{Operand::Other, text};
  operand.number = parseNumber(text);
  auto [name, suffix] = text.ltrim("-~!|").split('.');
  operand.isModified = name.begin() != text.begin();
  operand.suffix = suffix.split('.').first;
  name = name.rtrim('|');

  Register file = name.consume_front("U");
  bool isPredicate = name.consume_front("P");
  if (!isPredicate && !name.consume_front("R"))
    return operand;
  unsigned index;
  if (!name.getAsInteger(10, index) && index < kFileSize)
    operand.reg = kFirstRegister + (2 * isPredicate + file) * kFileSize + index;
  else if (name != (isPredicate ? "T" : "Z"))
    return operand;
  operand.kind = isPredicate ? Operand::Predicate : Operand::Word;
  return operand;
}

static Operand parseOperand(StringRef text) {
  if (text.starts_with("`"))
    return {Operand::Target, text.trim("`()")};
  size_t bracket = text.rfind('[');
  if (bracket == StringRef::npos)
    return parseScalar(text);

  auto [kind, selector] = text.take_front(bracket).ltrim("-~|").split('[');
  Operand operand{kind.starts_with("c") ? Operand::Constant : Operand::Address, text};
  operand.descriptor = parseScalar(selector.rtrim(']')).reg;
  operand.number = 0;
  for (StringRef term : split(text.drop_front(bracket + 1).split(']').first, '+')) {
    Operand part = parseScalar(term.trim());
    if (part.reg != kLiteral)
      operand.parts.push_back({part.reg, part.suffix});
    else if (part.number)
      operand.number = part.number;
  }
  return operand;
}

bool Instruction::has(StringRef names) const {
  return any_of(modifiers, [&](StringRef modifier) { return isOneOf(modifier, names); });
}

std::optional<Packing> packingOf(const Instruction &instruction) {
  StringRef opcode = instruction.opcode;
  ArrayRef<Operand> operands = instruction.operands;
  if (!isOneOf(opcode, "P2R R2P UP2UR UR2UP"))
    return std::nullopt;
  bool packs = isOneOf(opcode, "P2R UP2UR");
  if (operands.size() != (packs ? 4 : 3) && (packs || operands.size() != 2))
    return std::nullopt;
  int64_t mask = operands.size() == 2 ? 0xff : operands.back().number.value_or(-1);
  if (mask < 0)
    return std::nullopt;
  StringRef byte = !packs                          ? operands[1].suffix
                   : instruction.modifiers.empty() ? ""
                                                   : instruction.modifiers[0];
  unsigned shift = isOneOf(byte, "B1 B2 B3") ? 8 * (byte[1] - '0') : 0;
  Register first = opcode.starts_with("U") ? kFirstUniformPredicate : kFirstPredicate;

  Packing packing{packs};
  for (unsigned index = 0; index < kPredicateCount; ++index)
    if (mask >> index & 1)
      packing.bits.emplace_back(first + index, shift + index);
  return packing;
}

Instruction parseInstruction(StringRef line) {
  Instruction instruction;
  auto [code, comment] = line.split(';').first.split("(*\"");
  instruction.text = code.trim();
  if (comment.consume_front("BRANCH_TARGETS"))
    SplitString(comment.split('"').first, instruction.targets, " ,");

  auto [word, rest] = getToken(code);
  if (word.consume_front("@")) {
    Operand predicate = parseScalar(word);
    if (predicate.kind != Operand::Predicate)
      return instruction;
    instruction.guard = predicate;
    std::tie(word, rest) = getToken(rest);
  }
  instruction.opcode = word.split('.').first;
  SplitString(word.split('.').second, instruction.modifiers, ".");

  // Older chips print a space between the brackets of a constant, and none print commas in them.
  SmallVector<StringRef> texts;
  SplitString(rest, texts, ",");
  for (StringRef text : texts) {
    for (text = text.trim(); !text.empty();) {
      size_t end = text.contains('[') ? StringRef::npos : text.find(' ');
      instruction.operands.push_back(parseOperand(text.take_front(end)));
      if (instruction.operands.back().kind == Operand::Target)
        instruction.targets.push_back(instruction.operands.back().text);
      text = text.substr(end).ltrim();
    }
  }
  return instruction;
}

} // namespace ringsmith::check::sass
