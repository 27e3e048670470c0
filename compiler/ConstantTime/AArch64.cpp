// AArch64 with NEON. LLVM lists the registers that each instruction reads and writes. Loads and
// stores have too many layouts of operands for those lists to serve, so they are read from their
// text.
#include "compiler/ConstantTime/Host.h"
#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::host {
namespace {

constexpr StringLiteral kScalarOpcodes =
    "mov movk movn movz mvn add adds adc adcs sub subs sbc sbcs neg negs ngc ngcs cmp cmn tst ccmp "
    "ccmn and ands bic bics orr orn eor eon lsl lsr asr ror extr bfi bfc bfxil ubfx ubfiz sbfx "
    "sbfiz sxt* uxt* rbit rev* clz cls mul mneg madd msub umul* smul* umadd* smadd* umsub* smsub* "
    "umneg* smneg* csel cset csetm csinc csinv csneg cinc cinv cneg";

constexpr StringLiteral kVectorOpcodes =
    "movi mvni dup ins umov smov ext zip* uzp* trn* tbl tbx xtn* shl shll* shrn* ushl* sshl* ushr "
    "sshr usra ssra sli sri addp addv addhn* subhn* uadd* sadd* uada* usub* ssub* uqsub uhadd mla "
    "mls umla* umls* smla* smls* sqdmulh sqrdmulh udot sdot abs umin* umax* smin* smax* cmeq cmhi "
    "cmhs cmge cmgt cmle cmlt cmtst bsl bit bif cnt fmov fadd* fsub fmul fnmul fmadd fmsub fnmadd "
    "fnmsub fmla fmls fneg fabs fmin* fmax* frint* fcvt* ucvtf scvtf fcm* fccmp* fcsel";

constexpr StringLiteral kVariableTimeOpcodes = "udiv sdiv fdiv fsqrt";
constexpr StringLiteral kLoads = "ldr ldrb ldrh ldrs* ldur* ldp ldpsw ldnp ld1* ld2* ld3* ld4*";
constexpr StringLiteral kStores = "str strb strh stur* stp stnp st1 st2 st3 st4";

/// x0 to x30, the stack pointer, v0 to v31 and the flags.
constexpr unsigned kStackPointer = 31, kFirstVector = 32, kFlags = 64, kRegisterCount = 65;

/// The bytes that an access moves for one register, such as `w3` or `v0.2d`.
unsigned bytesOf(StringRef name, StringRef mnemonic) {
  auto bytesOfLetter = [](char letter) {
    return letter == 'w' ? 4 : letter == 'x' ? 8 : 1 << StringRef("bhsdq").find(letter);
  };
  if (mnemonic.ends_with("sw"))
    return 4;
  if (mnemonic.ends_with("b") || mnemonic.ends_with("h"))
    return bytesOfLetter(mnemonic.back());
  if (!name.starts_with("v"))
    return bytesOfLetter(name.front());
  unsigned lanes = 1;
  if (!mnemonic.ends_with("r"))
    name.split('.').second.consumeInteger(10, lanes);
  return lanes * bytesOfLetter(name.back());
}

class AArch64Translator final : public Translator {
public:
  AArch64Translator(Program &program, const MCRegisterInfo &registerInfo)
      : Translator(program, registerInfo), first(program.newRegisters(kRegisterCount)) {}

  void enter() override;
  bool translate(const Instruction &instruction) override;
  Slices conditionOf(const Instruction &instruction) override { return sourcesOf(instruction); }

private:
  /// The register that a word of assembly names, `kLiteral` for `xzr`, or none.
  std::optional<Register> parseRegister(StringRef name) const;
  void append(Slices &slices, MCRegister reg) const;
  Slices sourcesOf(const Instruction &instruction) const;
  Slices resultsOf(const Instruction &instruction) const;
  bool translateAccess(const Instruction &instruction);
  void transfer(const Instruction &instruction, StringRef registers, Slice pointer);
  bool translatePointerArithmetic(const Instruction &instruction);

  Register first;
};

std::optional<Register> AArch64Translator::parseRegister(StringRef name) const {
  std::string lower = name.split('.').first.lower();
  name = lower;
  if (isOneOf(name, "xzr wzr fpcr"))
    return kLiteral;
  if (isOneOf(name, "sp wsp nzcv"))
    return first + (name == "nzcv" ? kFlags : kStackPointer);
  if (isOneOf(name, "fp lr"))
    return first + (name == "fp" ? 29 : 30);
  unsigned index;
  if (name.substr(1).getAsInteger(10, index) || index > 31 ||
      !StringRef("wxbhsdqv").contains(name[0]))
    return std::nullopt;
  return first + index + (name[0] == 'w' || name[0] == 'x' ? 0 : kFirstVector);
}

/// A list of vectors is one register to LLVM, with a name such as `Q0_Q1`.
void AArch64Translator::append(Slices &slices, MCRegister reg) const {
  for (StringRef name : split(registerInfo.getName(reg), '_')) {
    std::optional<Register> parsed = parseRegister(name);
    if (!parsed)
      program.rejectUnknown();
    slices.push_back(parsed.value_or(kLiteral));
  }
}

Slices AArch64Translator::sourcesOf(const Instruction &instruction) const {
  Slices sources;
  for (const MCOperand &operand :
       drop_begin(instruction.inst, instruction.description.getNumDefs()))
    if (operand.isReg())
      append(sources, operand.getReg());
  for (MCRegister reg : instruction.description.implicit_uses())
    append(sources, reg);
  return sources;
}

Slices AArch64Translator::resultsOf(const Instruction &instruction) const {
  Slices results;
  for (unsigned index = 0; index < instruction.description.getNumDefs(); ++index)
    append(results, instruction.inst.getOperand(index).getReg());
  return results;
}

void AArch64Translator::enter() {
  program.address(first, constants);
  program.address(first + kStackPointer, stack);
}

/// The forms are `[base, #offset]`, the same with `!`, `[base, index, ...]` and `[base], step`.
bool AArch64Translator::translateAccess(const Instruction &instruction) {
  StringRef text = instruction.operandText;
  size_t bracket = text.rfind('[');
  if (bracket == StringRef::npos)
    return false;
  auto [inside, after] = text.drop_front(bracket + 1).split(']');
  auto addTo = [&](Slice result, Slice base, StringRef step) {
    int64_t offset = 0;
    if (std::optional<Register> index = parseRegister(step))
      program.add(result, {base, *index});
    else if (step.empty() || (step.consume_front("#") && !step.getAsInteger(0, offset)))
      program.add(result, base, offset);
    else
      program.rejectUnknown();
  };

  auto [baseName, rest] = inside.split(", ");
  std::optional<Register> base = parseRegister(baseName);
  if (!base || rest.contains("mul vl"))
    return false;
  Slice pointer = program.temporary();
  addTo(pointer, *base, rest.split(',').first);
  if (isOneOf(instruction.mnemonic, "prfm prfum"))
    program.require(Use::Address, pointer);
  else
    transfer(instruction, text.take_front(bracket), pointer);
  if (!after.empty())
    addTo(*base, pointer, after.ltrim("!, "));
  return true;
}

void AArch64Translator::transfer(const Instruction &instruction, StringRef registers,
                                 Slice pointer) {
  StringRef mnemonic = instruction.mnemonic;
  auto [list, lane] = registers.split('[');
  SmallVector<StringRef> names;
  SplitString(list, names, "{}, ");
  Slices data;
  for (StringRef name : names) {
    std::optional<Register> reg = parseRegister(name);
    if (!reg)
      return program.rejectUnknown();
    data.push_back(*reg);
  }

  // Interleaving spreads each register over the whole access.
  bool isInterleaved = isOneOf(mnemonic, "ld2* ld3* ld4* st2 st3 st4");
  unsigned bytes = bytesOf(names[0], mnemonic) * (isInterleaved ? data.size() : 1);
  for (auto [index, reg] : enumerate(data)) {
    int64_t offset = isInterleaved ? 0 : index * bytes;
    Slice value = program.temporary();
    if (mnemonic.starts_with("st")) {
      isInterleaved ? program.compute(value, data) : program.copy(value, reg);
      program.store(value, Space::Host, pointer, offset, bytes);
    } else {
      program.load(value, Space::Host, pointer, offset, bytes);
      lane.empty() ? program.copy(reg, value) : program.compute(reg, {reg, value});
    }
  }
}

/// The instructions whose results may still point into the stack or into constant data.
bool AArch64Translator::translatePointerArithmetic(const Instruction &instruction) {
  StringRef mnemonic = instruction.mnemonic;
  if (!instruction.operandText.starts_with("x") && !instruction.operandText.starts_with("sp"))
    return false;
  SmallVector<StringRef> words;
  SplitString(instruction.operandText, words, ", ");
  if (words.size() < 2)
    return false;
  Slices sources = sourcesOf(instruction);
  Slice result = *parseRegister(words[0]);
  bool subtracts = isOneOf(mnemonic, "sub subs");

  if (isOneOf(mnemonic, "adr adrp")) {
    program.address(result, constants);
  } else if (mnemonic == "mov" && parseRegister(words[1])) {
    program.copy(result, *parseRegister(words[1]));
  } else if (mnemonic == "csel") {
    program.select(result, sources[2], sources[0], sources[1]);
  } else if (mnemonic == "and" && words[0] == "sp") {
    program.align(result, sources[0]);
  } else if (int64_t offset; (subtracts || isOneOf(mnemonic, "add adds")) && sources.size() == 1 &&
                             !words[2].drop_front().getAsInteger(0, offset)) {
    offset <<= words.size() > 3 ? 12 : 0;
    program.add(result, sources, subtracts ? -offset : offset);
  } else if (subtracts) {
    Slice negated = program.temporary();
    program.compute(negated, sources[1]);
    program.add(result, {sources[0], negated});
  } else if (isOneOf(mnemonic, "add adds madd umaddl smaddl")) {
    program.add(result, sources);
  } else {
    return false;
  }
  return true;
}

bool AArch64Translator::translate(const Instruction &instruction) {
  StringRef mnemonic = instruction.mnemonic;
  if (isOneOf(mnemonic, "nop bti"))
    return true;
  if (isOneOf(mnemonic, kLoads) || isOneOf(mnemonic, kStores) || isOneOf(mnemonic, "prfm prfum"))
    return translateAccess(instruction);
  bool isVariableTime = isOneOf(mnemonic, kVariableTimeOpcodes);
  if (!isVariableTime && !isOneOf(mnemonic, "adr adrp") && !isOneOf(mnemonic, kScalarOpcodes) &&
      !isOneOf(mnemonic, kVectorOpcodes))
    return false;

  Slices sources = sourcesOf(instruction), flags;
  if (isVariableTime)
    program.require(Use::Division, sources);
  for (MCRegister reg : instruction.description.implicit_defs())
    append(flags, reg);
  // `adcs` reads the flags that it writes, and its result may overwrite one of its inputs.
  Slice newFlags = program.temporary();
  if (!flags.empty())
    program.compare(newFlags, sources);
  if (!translatePointerArithmetic(instruction))
    program.compute(resultsOf(instruction), sources);
  if (!flags.empty())
    program.compare(flags, newFlags);
  return true;
}

} // namespace

std::unique_ptr<Translator> createAArch64Translator(Program &program,
                                                    const MCRegisterInfo &registerInfo) {
  return std::make_unique<AArch64Translator>(program, registerInfo);
}

} // namespace ringsmith::check::host
