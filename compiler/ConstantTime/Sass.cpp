// Reads nvdisasm's listing of a cubin, and translates its control flow and memory accesses.
#include "compiler/ConstantTime/SassArithmetic.h"
#include "compiler/ConstantTime/SassPredicates.h"
#include "compiler/ConstantTime/SassSwaps.h"
#include "compiler/ConstantTime/Taint.h"
#include "compiler/ConstantTime/Words.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace ringsmith::check {
namespace sass {
namespace {

struct Access {
  bool isStore;
  Space space;
  StringLiteral names;
};

constexpr Access kAccesses[] = {
    {false, Space::Global, "LDG"},      {true, Space::Global, "STG"},
    {false, Space::Generic, "LD"},      {true, Space::Generic, "ST"},
    {false, Space::Shared, "LDS LDSM"}, {true, Space::Shared, "STS STSM"},
    {false, Space::Private, "LDL"},     {true, Space::Private, "STL"},
};

/// The opcodes that change no register, and go on to the next instruction even if they name a
/// label.
constexpr StringLiteral kControlOpcodes =
    "NOP BAR WARPSYNC ENDCOLLECTIVE BSSY BSYNC BREAK YIELD DEPBAR LDGDEPBAR MEMBAR FENCE ERRBAR "
    "CGAERRBAR CCTL ACQBULK PREEXIT UCGABAR_ARV UCGABAR_WAIT NANOSLEEP BPT";

unsigned bytesOf(const Instruction &instruction) {
  if (isOneOf(instruction.opcode, "LDSM STSM"))
    return instruction.has("4") ? 16 : instruction.has("2") ? 8 : 4;
  for (StringRef modifier : instruction.modifiers) {
    unsigned bits;
    if (isOneOf(modifier, "U8 S8 U16 S16 64 128 256") &&
        !modifier.ltrim("US").getAsInteger(10, bits))
      return bits / 8;
  }
  return 4;
}

Program createProgram() {
  Program program(Program::Positions::Offsets);
  // The listing has no variables, so all of shared memory is one region.
  program.newRegion(RegionKind::Shared);
  // One spare file takes the further words of a wide operand at the end of the last file.
  program.newRegisters(kRegisterCount + kFileSize);
  return program;
}

class Reader {
public:
  Reader()
      : program(createProgram()), predicates(program.getConditions()), swaps(program),
        stack(program.newRegion(RegionKind::Private)) {}
  Verdict run(StringRef listing);

private:
  Label label(StringRef name);
  void findLoops(StringRef listing);
  /// Forgets predicates and swaps, at a place that execution can reach from later code.
  void forget();
  void readLabel(StringRef name);
  void readInstruction(Instruction instruction);
  bool translate(const Instruction &instruction);
  bool translateTransfer(const Instruction &instruction);
  bool translateAccess(const Instruction &instruction, const Access &access);
  bool translateAsyncCopy(const Instruction &instruction);
  Slice pointerOf(const Operand &address, bool isWide);
  void requirePublic(Use use, ArrayRef<Operand> operands);

  Program program;
  Predicates predicates;
  Swaps swaps;
  Region stack;
  StringMap<Label> labels;
  StringSet<> kernels;
  /// The labels that some later instruction names.
  StringSet<> loopHeads;
  Origin origin = {};
};

Label Reader::label(StringRef name) {
  auto [entry, isNew] = labels.try_emplace(name);
  if (isNew)
    entry->second = program.newLabel();
  return entry->second;
}

void Reader::findLoops(StringRef listing) {
  StringSet<> seen;
  for (StringRef line : split(listing, '\n')) {
    if (line = line.trim(); line.consume_back(":"))
      seen.insert(line);
    else if (line.starts_with("/*") && line.contains(".L"))
      for (StringRef target : parseInstruction(line.split("*/").second).targets)
        if (seen.contains(target))
          loopHeads.insert(target);
  }
}

Verdict Reader::run(StringRef listing) {
  findLoops(listing);
  for (StringRef line : split(listing, '\n')) {
    line = line.trim();
    if (line.consume_front("/*")) {
      auto [offset, rest] = line.split("*/");
      if (offset.getAsInteger(16, origin.position))
        return createStringError("cannot read this line of SASS: /*" + line);
      readInstruction(parseInstruction(rest));
    } else if (line.consume_front(".other") && line.contains("STO_CUDA_ENTRY")) {
      kernels.insert(line.split(',').first.trim());
    } else if (line.consume_front(".section")) {
      program.begin(origin);
      program.stop();
    } else if (line.consume_back(":")) {
      readLabel(line);
    }
  }
  for (const auto &entry : labels)
    if (!program.isBound(entry.second))
      return Leak{origin.function.str(), "the cubin", entry.first().str(),
                  "the code goes to a label that is not in the file"};
  return findLeak(program);
}

void Reader::forget() {
  predicates.forget();
  swaps.abandonAll();
}

void Reader::readLabel(StringRef name) {
  if (kernels.contains(name))
    program.addEntry();
  if (!name.starts_with("."))
    origin.function = name;
  program.bind(label(name));
  // Most labels are there only for nvdisasm's annotations.
  if (predicates.arriveAt(name))
    swaps.abandonAll();
  if (!name.starts_with(".L") || loopHeads.contains(name))
    forget();
}

void Reader::readInstruction(Instruction instruction) {
  if (instruction.isDead())
    return;
  // `BRA.U !UP0, target` has its guard among its operands.
  auto &operands = instruction.operands;
  if (instruction.opcode == "BRA" && instruction.guard.reg == kLiteral && operands.size() == 2 &&
      operands[0].kind == Operand::Predicate && operands[0].reg != kLiteral &&
      !instruction.has("DIV CONV ANY ALL")) {
    instruction.guard = operands[0];
    operands.erase(operands.begin());
  }
  origin.text = instruction.text;
  Condition guard = predicates.conditionOf(instruction.guard);
  program.begin(origin, {instruction.guard.reg, guard});
  size_t start = program.size();
  bool isSwap = swaps.translate(instruction, guard);
  if (!isSwap && !translate(instruction))
    program.rejectUnknown();

  SmallVector<Register> written;
  for (size_t index = start; index < program.size(); ++index)
    for (Slice result : program[index].results)
      written.push_back(result.reg);
  if (!isSwap)
    for (Register reg : written)
      swaps.abandon(reg);
  predicates.record(instruction, written);
}

void Reader::requirePublic(Use use, ArrayRef<Operand> operands) {
  Slices registers;
  for (const Operand &operand : operands)
    append_range(registers, registersOf(operand));
  program.require(use, registers);
}

bool Reader::translate(const Instruction &instruction) {
  StringRef opcode = instruction.opcode;
  ArrayRef<Operand> operands = instruction.operands;

  // Every kernel starts by reading its stack pointer from the constant bank.
  if (origin.position == 0 && isOneOf(opcode, "MOV IMAD LDC") && !operands.empty() &&
      operands[0].reg == kStackPointer && operands.back().kind == Operand::Constant &&
      operands.back().parts.empty()) {
    program.address(kStackPointer, stack);
    return true;
  }
  if (translateArithmetic(instruction, program) || translateTransfer(instruction))
    return true;
  if (const Access *access = findRow(kAccesses, opcode))
    return translateAccess(instruction, *access);
  if (opcode == "LDGSTS")
    return translateAsyncCopy(instruction);

  if (isOneOf(opcode, "LDC ULDC LDCU") && operands.size() >= 2) {
    // Without an index this is a move, which ptxas also uses to select.
    if (!operands[1].parts.empty() || operands[1].descriptor != kLiteral)
      requirePublic(Use::Address, operands.drop_front());
    program.compute(registersOf(operands[0], divideCeil(bytesOf(instruction), 4)),
                    registersOf(operands.back()));
  } else if (opcode == "SHFL" && operands.size() == 5) {
    requirePublic(Use::Lane, operands.drop_front(3));
    program.exchange(Slice(operands[1].reg), Slice(operands[2].reg));
    program.compare(Slice(operands[0].reg), {});
  } else if (opcode == "MATCH" && !operands.empty()) {
    program.require(Use::Division, registersOf(operands.back(), instruction.has("U64") ? 2 : 1));
    for (const Operand &result : operands.drop_back())
      program.compare(registersOf(result), {});
  } else if (opcode == "BMOV" && operands.size() == 2) {
    requirePublic(Use::Synchronization, operands[1]);
    program.compute(registersOf(operands[0]), {});
  } else if (isOneOf(opcode, kControlOpcodes)) {
    requirePublic(Use::Synchronization, operands);
  } else {
    return false;
  }
  return true;
}

bool Reader::translateTransfer(const Instruction &instruction) {
  StringRef opcode = instruction.opcode;
  ArrayRef<StringRef> targets = instruction.targets;
  if (!isOneOf(opcode, "BRA BRX BRXU CALL RET EXIT"))
    return false;
  requirePublic(Use::Branch, instruction.operands);
  bool isConditional = any_of(instruction.operands, [](const Operand &operand) {
    return operand.kind == Operand::Predicate;
  });

  if (opcode == "EXIT") {
    if (!isConditional)
      program.stop();
  } else if (opcode == "RET" && !isConditional) {
    program.returnToCaller();
  } else if (opcode == "RET" || targets.empty()) {
    program.reject("the check cannot tell where this goes");
  } else if (opcode == "CALL" && !targets[0].starts_with(".L")) {
    if (instruction.operands.size() != 1)
      program.reject("the check cannot tell which function this calls");
    program.call(label(targets[0]));
    forget();
  } else {
    // A call to a local label is how ptxas leaves a long loop. It does not return.
    for (StringRef target : targets)
      predicates.leaveFor(target);
    for (StringRef target : targets.drop_back())
      program.branch(label(target));
    if (isConditional || instruction.has("DIV CONV"))
      program.branch(label(targets.back()));
    else
      program.jump(label(targets.back()));
  }
  return true;
}

/// Before sm_80, the listing does not mark the registers of a 64-bit address.
Slice Reader::pointerOf(const Operand &address, bool isWide) {
  Slices terms = registersOf(address);
  for (AddressPart part : address.parts) {
    if (isWide && part.suffix.empty())
      terms.push_back(part.reg + 1);
    else if (part.suffix.starts_with("X"))
      terms.push_back(kLiteral);
  }
  Slice pointer = program.temporary();
  program.add(pointer, terms, *address.number);
  return pointer;
}

bool Reader::translateAccess(const Instruction &instruction, const Access &access) {
  SmallVector<const Operand *, 2> data;
  SmallVector<const Operand *, 1> addresses;
  for (const Operand &operand : instruction.operands) {
    if (operand.kind == Operand::Word)
      data.push_back(&operand);
    else if (operand.kind == Operand::Address)
      addresses.push_back(&operand);
    else if (operand.kind == Operand::Predicate && addresses.empty())
      return false;
    else
      requirePublic(Use::Mask, operand);
  }
  if (addresses.size() != 1 || data.empty())
    return false;

  // A 256-bit access names two groups of four registers.
  Slice pointer = pointerOf(*addresses[0], instruction.has("E"));
  unsigned bytes = bytesOf(instruction), wordBytes = std::min(bytes, 4u), offset = 0;
  for (const Operand *operand : data) {
    for (Slice word : registersOf(*operand, divideCeil(bytes, 4 * data.size()))) {
      access.isStore ? program.store(word, access.space, pointer, offset, wordBytes)
                     : program.load(word, access.space, pointer, offset, wordBytes);
      offset += wordBytes;
    }
  }
  return true;
}

bool Reader::translateAsyncCopy(const Instruction &instruction) {
  ArrayRef<Operand> operands = instruction.operands;
  if (operands.size() < 2 || operands[0].kind != Operand::Address ||
      operands[1].kind != Operand::Address)
    return false;
  Slice data = program.temporary();
  program.load(data, Space::Global, pointerOf(operands[1], instruction.has("E")), 0, 4);
  program.store(data, Space::Shared, pointerOf(operands[0], /*isWide=*/false), 0, 4);
  requirePublic(Use::Mask, operands.drop_front(2));
  return true;
}

} // namespace
} // namespace sass

Verdict checkSass(StringRef listing) { return sass::Reader().run(listing); }

} // namespace ringsmith::check
