// x86-64, up to AVX-512. LLVM lists the registers that each instruction reads and writes. This file
// adds what that leaves out: parts of registers, separate flags, masks and the stack.
#include "compiler/ConstantTime/Host.h"
#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::host {
namespace {

constexpr StringLiteral kScalarOpcodes =
    "mov movabs movzx movsx movsxd movbe lea add adc adcx adox sub sbb inc dec neg not and andn or "
    "xor mul mulx imul shl shr sar shlx shrx sarx shld shrd rol ror rorx bswap bt btc btr bts bzhi "
    "bextr blsi blsr blsmsk popcnt lzcnt tzcnt bsf bsr cmp test cmov* set* cdq cdqe cqo cwde";

/// The vector opcodes, without the `v` of their AVX forms.
constexpr StringLiteral kVectorOpcodes =
    "mova* movu* movd* movq movs* movh* movl* movnt* movmsk* pmov* broadcast* pbroadcast* "
    "insert* extract* pinsr* pextr* perm* pshuf* shuf* punpck* unpck* pack* align* palignr "
    "blend* pblend* padd* psub* pmul* pmadd* pdp* pabs* pavg* psad* pmin* pmax* pcmp* ptest* "
    "pand* por* pxor* pternlog* psll* psrl* psra* pshld* pshrd* prol* pror* "
    "hadd* hsub* phadd* phsub* addp* adds* subp* subs* mulp* muls* fmadd* fmsub* fnmadd* fnmsub* "
    "minp* mins* maxp* maxs* "
    "andp* andnp* orp* xorp* round* rndscale* cvt* comis* ucomis* cmpeq* cmpneq* cmplt* cmple* "
    "cmpnlt* cmpnle* cmpgt* cmpge* cmpord* cmpunord* gf2p8* "
    "gatherd* gatherq* pgather* scatterd* scatterq* pscatter* maskmovp* pmaskmov* "
    "compress* pcompress* expand* pexpand*";

constexpr StringLiteral kMaskOpcodes =
    "kmov* kand* kor* kxor* kxnor* knot* kadd* kshift* kunpck* ktest*";

/// The opcodes whose time depends on their operands. `pdep` and `pext` are microcoded loops on
/// AMD's chips before Zen 3.
constexpr StringLiteral kVariableTimeOpcodes = "div* idiv vdiv* sqrt* vsqrt* pdep pext";

/// The opcodes whose result does not depend on their two inputs if those are the same register.
constexpr StringLiteral kIdioms =
    "xor sub sbb pxor vpxor* xorp* vxorp* pcmpeq* vpcmpeq* kxor* kxnor*";

/// Some instructions write only the carry flag, and some write all but it.
constexpr uint32_t kCarryFlag = 1, kOtherFlags = 2;
/// The bits of a vector register's slice that stand for the register's low 128 bits.
constexpr uint32_t kLowLane = 0xff;

/// The operands of a memory reference, in LLVM's order.
enum : uint8_t { Base, Scale, Index, Displacement, Segment, MemoryOperandCount };

unsigned bytesOfAccess(StringRef operandText) {
  static constexpr StringLiteral kSizes[] = {"byte",    "word",    "dword",  "qword",
                                             "xmmword", "ymmword", "zmmword"};
  StringRef before = operandText.split(" ptr ").first;
  const auto *size = find(kSizes, before.substr(before.rfind(' ') + 1));
  return size == std::end(kSizes) ? 0 : 1 << (size - kSizes);
}

class X86Translator final : public Translator {
public:
  X86Translator(Program &program, const MCRegisterInfo &registerInfo)
      : Translator(program, registerInfo), first(program.newRegisters(registerInfo.getNumRegs())),
        flags(named("EFLAGS")), stackPointer(named("RSP")) {}

  void enter() override;
  bool translate(const Instruction &instruction) override;
  Slices conditionOf(const Instruction &instruction) override;

private:
  /// What an instruction reads and writes. A memory operand is a temporary in either list.
  struct Effects {
    Slices results, sources;
    std::optional<int64_t> immediate;
    bool readsFlags = false, writesFlags = false;
    Slice mask;
  };

  Register named(StringRef name) const;
  Slice read(MCRegister reg) const;
  Slice written(MCRegister reg, StringRef mnemonic) const;
  Slice flagsRead(StringRef mnemonic) const;
  std::optional<unsigned> findMemoryOperand(const Instruction &instruction) const;
  Slice pointerAt(const MCInst &inst, unsigned operand);
  Effects registerEffects(const Instruction &instruction, std::optional<unsigned> memory) const;
  bool translateSpecial(const Instruction &instruction);
  void writeFlags(StringRef mnemonic, const Effects &effects);
  void writeResults(const Instruction &instruction, const Effects &effects);

  Register first;
  Register flags;
  Register stackPointer;
};

Register X86Translator::named(StringRef name) const {
  unsigned reg = 1;
  while (registerInfo.getName(reg) != name)
    ++reg;
  return first + reg;
}

Slice X86Translator::read(MCRegister reg) const {
  if (!reg)
    return kLiteral;
  MCRegister whole = reg;
  for (MCRegister super : registerInfo.superregs(reg))
    if (!StringRef(registerInfo.getName(super)).contains('_') &&
        registerInfo.isSuperRegister(whole, super))
      whole = super;
  Slice slice(first + whole.id());
  StringRef name = registerInfo.getName(reg);
  if (name.starts_with("XMM"))
    slice.bits = kLowLane;
  else if (isOneOf(name, "AH BH CH DH"))
    slice.bits = 0xff00;
  else if (name.ends_with("L") || name.ends_with("B"))
    slice.bits = 0xff;
  else if (name.ends_with("W") || isOneOf(name, "AX BX CX DX SI DI BP SP"))
    slice.bits = 0xffff;
  return slice;
}

/// Writing 32 bits clears the rest of a register, and so does any AVX instruction.
Slice X86Translator::written(MCRegister reg, StringRef mnemonic) const {
  Slice slice = read(reg);
  if (mnemonic.starts_with("v") && StringRef(registerInfo.getName(reg)).starts_with("XMM"))
    slice.bits = kAllBits;
  return slice;
}

Slice X86Translator::flagsRead(StringRef mnemonic) const {
  StringRef condition = mnemonic;
  if (!condition.consume_front("j") && !condition.consume_front("set"))
    condition.consume_front("cmov");
  if (isOneOf(condition, "b ae adc sbb adcx"))
    return {flags, kCarryFlag};
  return {flags, isOneOf(condition, "a be") ? kCarryFlag | kOtherFlags : kOtherFlags};
}

void X86Translator::enter() {
  program.address(named("RDI"), constants);
  program.address(stackPointer, stack);
}

Slices X86Translator::conditionOf(const Instruction &instruction) {
  if (isOneOf(instruction.mnemonic, "jrcxz jecxz loop*"))
    return {named("RCX"), flags};
  return {flagsRead(instruction.mnemonic)};
}

std::optional<unsigned> X86Translator::findMemoryOperand(const Instruction &instruction) const {
  // LLVM does not mark the operands of `lea` as memory.
  if (instruction.mnemonic == "lea")
    return 1;
  for (auto [index, operand] : enumerate(instruction.description.operands()))
    if (operand.OperandType == MCOI::OPERAND_MEMORY)
      return index;
  return std::nullopt;
}

Slice X86Translator::pointerAt(const MCInst &inst, unsigned operand) {
  MCRegister base = inst.getOperand(operand + Base).getReg();
  MCRegister index = inst.getOperand(operand + Index).getReg();
  Slice pointer = program.temporary();
  if (base && StringRef(registerInfo.getName(base)) == "RIP") {
    program.address(pointer, constants);
    return pointer;
  }
  Slices terms = {read(base)};
  if (index)
    terms.push_back(read(index));
  program.add(pointer, terms, inst.getOperand(operand + Displacement).getImm());
  return pointer;
}

X86Translator::Effects X86Translator::registerEffects(const Instruction &instruction,
                                                      std::optional<unsigned> memory) const {
  const MCInstrDesc &description = instruction.description;
  bool isMaskedByVector = isOneOf(instruction.mnemonic, "vmaskmov* vpmaskmov* vgather* vpgather*");
  Effects effects;
  for (auto [index, operand] : enumerate(instruction.inst)) {
    if (memory && index >= *memory && index < *memory + MemoryOperandCount)
      continue;
    if (operand.isImm()) {
      effects.immediate = operand.getImm();
    } else if (index < description.getNumDefs()) {
      effects.results.push_back(written(operand.getReg(), instruction.mnemonic));
    } else {
      effects.sources.push_back(read(operand.getReg()));
      bool isMask = instruction.operandText.contains("{k")
                        ? StringRef(registerInfo.getName(operand.getReg())).starts_with("K")
                        : isMaskedByVector && (effects.sources.size() == 1 ||
                                               instruction.mnemonic.contains("gather"));
      if (isMask)
        effects.mask = effects.sources.back();
    }
  }
  for (MCRegister reg : description.implicit_uses()) {
    if (read(reg).reg == flags)
      effects.readsFlags = true;
    else
      effects.sources.push_back(read(reg));
  }
  for (MCRegister reg : description.implicit_defs()) {
    if (read(reg).reg == flags)
      effects.writesFlags = true;
    else
      effects.results.push_back(read(reg));
  }
  return effects;
}

bool X86Translator::translateSpecial(const Instruction &instruction) {
  constexpr int64_t kWordBytes = 8;
  const MCInst &inst = instruction.inst;
  StringRef mnemonic = instruction.mnemonic;
  if (isOneOf(mnemonic, "nop endbr64 vzeroupper"))
    return true;
  if (inst.size() == 0 || instruction.operandText.contains('['))
    return false;

  Slice operand = inst.getOperand(0).isReg() ? read(inst.getOperand(0).getReg()) : Slice();
  if (mnemonic == "push" && operand.bits == kAllBits) {
    program.store(operand, Space::Host, stackPointer, -kWordBytes, kWordBytes);
    program.add(stackPointer, Slice(stackPointer), -kWordBytes);
  } else if (mnemonic == "pop" && operand.bits == kAllBits) {
    program.add(stackPointer, Slice(stackPointer), kWordBytes);
    program.load(operand, Space::Host, stackPointer, -kWordBytes, kWordBytes);
  } else if (mnemonic == "xchg") {
    Slice other = registerEffects(instruction, std::nullopt).results.back();
    Slice saved = program.temporary();
    program.copy(saved, operand);
    program.copy(operand, other);
    program.copy(other, saved);
  } else {
    return false;
  }
  return true;
}

void X86Translator::writeFlags(StringRef mnemonic, const Effects &effects) {
  Slices sources = effects.sources;
  uint32_t bits = kAllBits;
  if (isOneOf(mnemonic, "inc dec"))
    bits = kOtherFlags;
  else if (isOneOf(mnemonic, "adcx bt btc btr bts"))
    bits = kCarryFlag;
  else if (isOneOf(mnemonic, "adox rol ror") ||
           (isOneOf(mnemonic, "shl shr sar shld shrd") && effects.immediate.value_or(0) == 0))
    sources.push_back(flags); // Some flags, or with a count of zero all, stay as they were.
  program.compare(Slice(flags, bits), sources);
}

void X86Translator::writeResults(const Instruction &instruction, const Effects &effects) {
  StringRef mnemonic = instruction.mnemonic;
  const Slices &results = effects.results, &sources = effects.sources;
  if (results.size() != 1 || sources.empty())
    return program.compute(results, sources);

  int64_t immediate = effects.immediate.value_or(0);
  if (mnemonic == "mov") {
    program.copy(results[0], sources[0]);
  } else if (mnemonic.starts_with("cmov")) {
    program.select(results[0], sources[2], sources[0], sources[1]);
  } else if (isOneOf(mnemonic, "inc dec")) {
    program.add(results[0], sources, mnemonic == "inc" ? 1 : -1);
  } else if (mnemonic == "add") {
    program.add(results[0], sources, immediate);
  } else if (mnemonic == "sub" && sources.size() == 1) {
    program.add(results[0], sources, -immediate);
  } else if (mnemonic == "sub") {
    Slice negated = program.temporary();
    program.compute(negated, sources[1]);
    program.add(results[0], {sources[0], negated});
  } else if (mnemonic == "and" && results[0].reg == stackPointer && immediate < 0) {
    program.align(results[0], sources[0]);
  } else {
    program.compute(results, sources);
  }
}

bool X86Translator::translate(const Instruction &instruction) {
  if (translateSpecial(instruction))
    return true;
  const MCInst &inst = instruction.inst;
  StringRef mnemonic = instruction.mnemonic, text = instruction.operandText;
  bool isVariableTime = isOneOf(mnemonic, kVariableTimeOpcodes);
  bool isPrefetch = mnemonic.starts_with("prefetch");
  if (!isVariableTime && !isPrefetch && !isOneOf(mnemonic, kScalarOpcodes) &&
      !isOneOf(mnemonic, kMaskOpcodes) &&
      !isOneOf(mnemonic.drop_front(mnemonic.starts_with("v")), kVectorOpcodes))
    return false;

  // Left unknown: segments, string instructions, and bit tests that index memory by a register.
  std::optional<unsigned> memory = findMemoryOperand(instruction);
  if (text.contains(':') || text.contains('[') != memory.has_value() ||
      (memory && (*memory + MemoryOperandCount > inst.size() || !inst.getOperand(*memory).isReg() ||
                  (mnemonic.starts_with("bt") && inst.getOperand(inst.size() - 1).isReg()))))
    return false;

  Effects effects = registerEffects(instruction, memory);
  Slice pointer = memory ? pointerAt(inst, *memory) : Slice();
  if (mnemonic == "lea") {
    program.copy(effects.results[0], pointer);
    return true;
  }
  if (isPrefetch) {
    program.require(Use::Address, pointer);
    return true;
  }

  // A masked store keeps some of what was there. Only a first operand is ever written.
  unsigned bytes = bytesOfAccess(text);
  bool stores = memory && text.split(',').first.contains('[') &&
                !isOneOf(mnemonic, "cmp test bt mul imul div idiv");
  bool loads = memory && (!stores || instruction.description.mayLoad() || effects.mask.reg);
  if (memory && bytes == 0)
    return false;
  if (memory)
    program.require(Use::Mask, effects.mask);
  Slice data = program.temporary();
  if (loads) {
    program.load(data, Space::Host, pointer, 0, bytes);
    effects.sources.insert(stores ? effects.sources.begin() : effects.sources.end(), data);
  }
  if (stores)
    effects.results.push_back(data);

  Slices &sources = effects.sources;
  if (isOneOf(mnemonic, kIdioms) && sources.size() == 2 && sources[0].reg == sources[1].reg &&
      sources[0].bits == sources[1].bits)
    sources.clear();
  if (mnemonic.starts_with("vpternlog") && effects.immediate == 0xff && !effects.mask.reg)
    sources.clear();
  if (effects.readsFlags) {
    sources.push_back(program.temporary());
    program.compare(sources.back(), flagsRead(mnemonic));
  }
  if (isVariableTime)
    program.require(Use::Division, sources);

  if (effects.writesFlags)
    writeFlags(mnemonic, effects);
  writeResults(instruction, effects);
  if (stores)
    program.store(data, Space::Host, pointer, 0, bytes);
  return true;
}

} // namespace

std::unique_ptr<Translator> createX86Translator(Program &program,
                                                const MCRegisterInfo &registerInfo) {
  return std::make_unique<X86Translator>(program, registerInfo);
}

} // namespace ringsmith::check::host
