// NVIDIA does not document SASS. The listing names only the first register of a pair or a quad, so
// the widths here come from what ptxas emits. The tests compare them with nvdisasm's life ranges.
#include "compiler/ConstantTime/SassArithmetic.h"

#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::sass {
namespace {

/// Where an instruction's results are among its operands.
enum class Results : uint8_t {
  /// A word, with any predicates before it and any carries after it: `IADD3 R2, P0, PT, R4, ...`.
  Word,
  /// Two predicates: `ISETP.GE.AND P0, PT, R0, R1, PT`.
  Predicates,
  AllButLast,
  First,
};

struct Row {
  Results results;
  StringLiteral names;
};

constexpr Row kOpcodes[] = {
    {Results::Word, "MOV MOV32I SEL IADD IADD3 IADD32I VIADD IMAD IMUL LEA LOP LOP3 LOP32I SHF SHL "
                    "SHR PRMT SGXT BMSK BREV FLO POPC IABS IMNMX VIMNMX VIMNMX3 VIADDMNMX VABSDIFF "
                    "IDP IMMA MOVM R2UR S2R S2UR CS2R CS2UR LEPC REDUX CREDUX "
                    "FADD FMUL FFMA FMNMX FSEL FSET HADD2 HMUL2 HFMA2 DADD DMUL DFMA "
                    "I2F I2FP F2I F2IP F2F F2FP I2I I2IP FRND MUFU"},
    {Results::Predicates, "ISETP FSETP DSETP HSETP2 PLOP3"},
    {Results::AllButLast, "VOTE VOTEU"},
    {Results::First, "FCHK"},
};

class Translator {
public:
  Translator(const Instruction &instruction, Program &program)
      : instruction(instruction), opcode(instruction.opcode), operands(instruction.operands),
        program(program) {}
  bool run();

private:
  size_t countResults(Results results) const;
  /// The width of the result (position 0) or of a later operand that is not a predicate.
  unsigned width(unsigned position) const;
  unsigned conversionWidth(unsigned position) const;
  unsigned matrixWidth(unsigned position) const;
  void translatePacking(const Packing &packing);
  bool translateBitOperation(size_t resultCount);
  bool translateMove(size_t resultCount);
  void translateGeneral(size_t resultCount);

  const Instruction &instruction;
  /// The opcode, without the U that marks an instruction on uniform registers.
  StringRef opcode;
  ArrayRef<Operand> operands;
  Program &program;
};

size_t Translator::countResults(Results results) const {
  if (results != Results::Word)
    return results == Results::Predicates ? 2 : results == Results::First ? 1 : operands.size() - 1;
  auto isPredicate = [](const Operand &operand) { return operand.kind == Operand::Predicate; };
  size_t word = operands.take_while(isPredicate).size();
  if (word >= operands.size())
    return SIZE_MAX;
  return word + 1 + operands.drop_front(word + 1).take_while(isPredicate).size();
}

unsigned Translator::conversionWidth(unsigned position) const {
  if (opcode == "F2F") {
    auto types = to_vector(make_filter_range(instruction.modifiers, [](StringRef modifier) {
      return isOneOf(modifier, "F16 BF16 F32 F64");
    }));
    return position < types.size() && types[position] == "F64" ? 2 : 1;
  }
  bool isFloat = opcode == "FRND" || (opcode == "I2F") == (position == 0);
  return instruction.has(isFloat ? "F64" : "U64 S64") ? 2 : 1;
}

/// The operands of `IMMA.16832` are D and C of 16 x 8 words, A of 16 x 32 bytes and B of 32 x 8.
unsigned Translator::matrixWidth(unsigned position) const {
  constexpr unsigned kWarpBytes = 32 * 4;
  unsigned m = instruction.has("8816") ? 8 : 16, n = 8, k = instruction.has("16832") ? 32 : 16;
  return (position == 1 ? m * k : position == 2 ? k * n : 4 * m * n) / kWarpBytes;
}

unsigned Translator::width(unsigned position) const {
  if (isOneOf(opcode, "DADD DMUL DFMA DSETP LEPC"))
    return 2;
  if (isOneOf(opcode, "CS2R CS2UR"))
    return instruction.has("32") ? 1 : 2;
  if (isOneOf(opcode, "I2F F2I F2F FRND"))
    return conversionWidth(position);
  if (opcode == "IMMA")
    return matrixWidth(position);
  if (isOneOf(opcode, "IMAD IMUL"))
    return instruction.has(position == 0 ? "WIDE" : position == 3 ? "WIDE HI" : "") ? 2 : 1;
  // A funnel shift names both halves of its 64-bit input.
  return opcode != "SHF" && instruction.has("64 U64 S64") ? 2 : 1;
}

/// When it is short of predicates, ptxas packs secret carries and public conditions into the bits
/// of one word.
void Translator::translatePacking(const Packing &packing) {
  if (packing.packs)
    program.copy(operands[0].reg, operands[2].reg);
  for (auto [predicate, index] : packing.bits) {
    Slice bit(operands[packing.packs ? 0 : 1].reg, 1u << index);
    packing.packs ? program.compare(bit, Slice(predicate)) : program.compare(Slice(predicate), bit);
  }
}

/// Translates an instruction that sets, clears or tests bits of a word of packed predicates.
bool Translator::translateBitOperation(size_t resultCount) {
  ArrayRef<Operand> sources = operands.drop_front(resultCount);
  if (opcode != "LOP3" || sources.size() != 5 || !sources[1].number || sources[4].reg != kLiteral ||
      sources[0].kind != Operand::Word)
    return false;
  uint32_t bits = *sources[1].number;
  Register source = sources[0].reg, result = operands[resultCount - 1].reg;
  bool isAnd = sources[3].number == kAndTable;
  if (resultCount == 1 && result == source && (isAnd || sources[3].number == kOrTable)) {
    program.compare(Slice(result, isAnd ? ~bits : bits), {});
    return true;
  }
  if (!isAnd)
    return false;
  Slices results;
  for (const Operand &operand : operands.take_front(resultCount))
    results.push_back(operand.reg);
  program.compute(results, Slice(source, bits));
  return true;
}

/// Moves and additions of a literal, which keep track of the stack pointer and of packed
/// predicates.
bool Translator::translateMove(size_t resultCount) {
  ArrayRef<Operand> sources = operands.drop_front(resultCount);
  if (opcode == "IMAD" && instruction.has("MOV") && sources.size() == 3 &&
      sources[0].text == "RZ" && sources[1].text == "RZ")
    sources = sources.take_back();
  else if (!isOneOf(opcode, "MOV R2UR IADD IADD3 VIADD") || !instruction.modifiers.empty())
    return false;
  if (operands[0].kind != Operand::Word ||
      any_of(operands.slice(1, resultCount - 1), [](const Operand &carry) { return carry.reg; }))
    return false;

  Slices terms;
  int32_t offset = 0;
  for (const Operand &source : sources) {
    if (source.number && source.kind == Operand::Other)
      offset = *source.number;
    else if (source.kind != Operand::Word || source.isModified)
      return false;
    else if (source.reg != kLiteral)
      terms.push_back(source.reg);
  }
  if (terms.size() == 1 && offset == 0)
    program.copy(operands[0].reg, terms[0]);
  else
    program.add(operands[0].reg, terms, offset);
  return true;
}

void Translator::translateGeneral(size_t resultCount) {
  Slices results, sources, lowSources, highSources;
  const Operand *word = nullptr;
  unsigned position = 0;
  for (const Operand &result : operands.take_front(resultCount)) {
    append_range(results, registersOf(result, width(0)));
    if (result.kind == Operand::Word)
      word = &result;
  }
  for (const Operand &source : operands.drop_front(resultCount)) {
    position += source.kind != Operand::Predicate;
    Slices registers = registersOf(source, width(position));
    if (source.kind == Operand::Constant) {
      if (!registers.empty())
        program.require(Use::Address, registers);
      continue;
    }
    append_range(sources, registers);
    lowSources.push_back(source.reg);
    highSources.push_back(registers.empty() ? Slice() : registers.back());
  }
  // Integer division starts from MUFU.RCP, and floating-point division branches on FCHK.
  if (isOneOf(opcode, "MUFU FCHK"))
    program.require(Use::Division, sources);

  if (isOneOf(opcode, "IMMA MOVM REDUX CREDUX VOTE VOTEU"))
    return program.exchange(results, sources);

  // ptxas may pair a word that it needs with a dead one, so the low half ignores the high halves.
  bool movesHalves = isOneOf(opcode, "MOV SEL");
  if (!word || width(0) != 2 || !(movesHalves || isOneOf(opcode, "IADD IADD3 IMAD")))
    return program.compute(results, sources);
  Slice low = program.temporary();
  program.compute(low, lowSources);
  erase_if(results, [&](Slice result) { return result.reg == word->reg; });
  program.compute(results, movesHalves ? highSources : sources);
  program.copy(word->reg, low);
}

bool Translator::run() {
  if (std::optional<Packing> packing = packingOf(instruction)) {
    translatePacking(*packing);
    return true;
  }
  opcode.consume_front("U");
  const Row *row = findRow(kOpcodes, opcode);
  if (!row)
    return false;
  if (opcode == "IMMA" && (!instruction.has("8816 16816 16832") || instruction.has("U4 S4 SP")))
    return false;
  size_t resultCount = countResults(row->results);
  if (resultCount > operands.size() ||
      any_of(operands, [](const Operand &operand) { return operand.kind == Operand::Address; }))
    return false;
  if (row->results != Results::Word ||
      (!translateBitOperation(resultCount) && !translateMove(resultCount)))
    translateGeneral(resultCount);
  return true;
}

} // namespace

Slices registersOf(const Operand &operand, unsigned width) {
  Slices registers;
  if (operand.kind == Operand::Predicate)
    registers.push_back(operand.reg);
  for (unsigned index = 0; operand.kind == Operand::Word && index < width; ++index)
    registers.push_back(operand.word(index));
  for (AddressPart part : operand.parts) {
    registers.push_back(part.reg);
    if (part.suffix == "64")
      registers.push_back(part.reg + 1);
  }
  if (operand.descriptor != kLiteral)
    registers.append({operand.descriptor, operand.descriptor + 1});
  return registers;
}

bool translateArithmetic(const Instruction &instruction, Program &program) {
  return Translator(instruction, program).run();
}

} // namespace ringsmith::check::sass
