#include "compiler/ConstantTime/PtxInstructions.h"

#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::ptx {
namespace {

struct Row {
  Kind kind;
  unsigned minOperands;
  StringLiteral names;
};

constexpr Row kOpcodes[] = {
    {Kind::Arithmetic, 1, "activemask"},
    {Kind::Arithmetic, 2, "abs neg not cnot popc clz bfind brev getctarank createpolicy"},
    {Kind::Arithmetic, 3, "sub addc subc mul mul24 min max and or xor shl shr szext bmsk copysign"},
    {Kind::Arithmetic, 4, "madc mad24 fma sad bfe bfi dp4a dp2a lop3 shf prmt slct"},
    {Kind::Matrix, 2, "mma movmatrix"},
    {Kind::Move, 2, "mov cvt cvta mapa"},
    {Kind::Add, 3, "add mad"},
    {Kind::Compare, 2, "setp set testp isspacep"},
    {Kind::Select, 4, "selp"},
    {Kind::VariableTime, 2, "div rem rcp sqrt rsqrt sin cos lg2 ex2 tanh fns match"},
    {Kind::Load, 2, "ld ldu ldmatrix"},
    {Kind::Store, 2, "st stmatrix"},
    {Kind::Atomic, 3, "atom"},
    {Kind::Reduction, 2, "red"},
    {Kind::Prefetch, 1, "prefetch prefetchu"},
    {Kind::Shuffle, 4, "shfl"},
    {Kind::Vote, 2, "vote redux"},
    {Kind::Control, 0, "bar barrier membar fence griddepcontrol nanosleep pmevent brkpt"},
    {Kind::Exit, 0, "exit trap"},
    {Kind::Branch, 0, "bra"},
    {Kind::IndexedBranch, 0, "brx"},
    {Kind::Call, 0, "call"},
    {Kind::Return, 0, "ret"},
};

/// The known modifiers. Any other is refused, since a modifier can turn a known opcode into another
/// instruction, as in `st.async`.
constexpr StringLiteral kModifiers =
    "pred lo hi wide cc sat satfinite relu ftz approx full rn rna rz rm rp rni rzi rmi rpi NaN abs "
    "xorsign pack shiftamt l r wrap clamp f4e b4e rc8 ecl ecr rc16 "
    "eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan and or xor "
    "finite infinite number notanumber normal subnormal "
    "global shared shared::cta shared::cluster local const param param::entry param::func to "
    "v2 v4 v8 nc ca cg cs lu cv wb wt weak volatile relaxed acquire release acq_rel sc "
    "cta cluster gpu sys gl L1 L2 L1::* L2::* add inc dec min max exch cas noftz "
    "sync aligned arrive red popc warp uni all any ballot up down bfly idx wait launch_dependents "
    "fractional m8n8* m16n8* row col trans x1 x2 x4 b1 s4 u4 tf32";

bool decodeOpcode(StringRef &text, Mnemonic &mnemonic) {
  if (isOneOf(text, "cp.async.commit_group cp.async.wait_group cp.async.wait_all")) {
    mnemonic.kind = Kind::Control;
    text = "";
    return true;
  }
  if (text.consume_front("cp.async.")) {
    mnemonic = {Kind::AsyncCopy, 3};
    return true;
  }
  auto [opcode, modifiers] = text.split('.');
  const Row *row = findRow(kOpcodes, opcode);
  if (!row)
    return false;
  mnemonic = {row->kind, row->minOperands};
  mnemonic.readsCarry = isOneOf(opcode, "addc subc madc");
  text = modifiers;
  return true;
}

void decodeModifier(StringRef modifier, Mnemonic &mnemonic) {
  mnemonic.isConstant |= modifier == "const";
  mnemonic.isParameter |= modifier.starts_with("param");
  mnemonic.writesCarry |= modifier == "cc";
  if (modifier == "global")
    mnemonic.space = Space::Global;
  else if (modifier.starts_with("shared"))
    mnemonic.space = Space::Shared;
  else if (isOneOf(modifier, "local param*"))
    mnemonic.space = Space::Private;
  else if (isOneOf(modifier, "v2 v4 v8"))
    mnemonic.elementCount = modifier[1] - '0';
  else if (modifier == "red" && mnemonic.kind == Kind::Control)
    mnemonic = {Kind::BarrierVote, 3};
}

class Translator {
public:
  Translator(const Instruction &instruction, Program &program)
      : instruction(instruction), mnemonic(instruction.mnemonic), operands(instruction.operands),
        program(program) {}
  bool run();

private:
  /// The values of the operands from `first` up to `end`.
  Slices values(size_t first, size_t end = SIZE_MAX) const;
  Slice pointer(size_t index) const { return operands[index].front().value; }
  bool hasResult() const;
  void translateArithmetic();
  void translateLoad();
  void translateStore();
  void translateUpdate(size_t address);

  const Instruction &instruction;
  const Mnemonic &mnemonic;
  ArrayRef<Operand> operands;
  Program &program;
};

Slices Translator::values(size_t first, size_t end) const {
  Slices slices;
  for (const Operand &operand : operands.take_front(end).drop_front(first))
    for (const Element &element : operand)
      slices.push_back(element.value);
  return slices;
}

bool Translator::hasResult() const {
  return !is_contained(
      {Kind::Store, Kind::Reduction, Kind::AsyncCopy, Kind::Prefetch, Kind::Control, Kind::Exit},
      mnemonic.kind);
}

void Translator::translateArithmetic() {
  Slices results = values(0, 1), sources = values(1);
  if (mnemonic.readsCarry)
    sources.push_back(instruction.carry);
  if (mnemonic.writesCarry)
    results.push_back(instruction.carry);
  if (mnemonic.kind == Kind::Compare)
    return program.compare(results, sources);
  if (mnemonic.kind == Kind::Arithmetic || results.size() > 1)
    return program.compute(results, sources);
  if (mnemonic.kind == Kind::Select)
    return program.select(results[0], sources[2], sources[0], sources[1]);

  // A sum of one register and literals keeps its exact place in a region.
  uint64_t offset = 0;
  for (const Operand &operand : operands.drop_front())
    offset += operand.front().offset;
  if (operands.size() <= 3 && sources.size() < operands.size())
    erase_if(sources, [](Slice source) { return source.reg == kLiteral; });
  program.add(results[0], sources, offset);
}

void Translator::translateLoad() {
  const Element &address = operands[1].front();
  program.require(Use::Address, values(1));
  // A kernel can take the address only of its own parameters, not of a call's.
  if (mnemonic.isConstant || (mnemonic.isParameter && instruction.isInKernel && address.isRegister))
    return program.compute(values(0, 1), {});

  // The first result may overwrite the register that holds the address.
  Slice base = program.temporary();
  program.add(base, address.value, address.offset);
  unsigned bytes = mnemonic.elementBytes * mnemonic.elementCount;
  bytes = std::max<unsigned>(bytes / operands[0].size(), 1);
  for (auto [index, result] : enumerate(operands[0]))
    program.load(result.value, mnemonic.space, base, index * bytes, bytes);
}

void Translator::translateStore() {
  const Element &address = operands[0].front();
  unsigned bytes = mnemonic.elementBytes * mnemonic.elementCount;
  bytes = std::max<unsigned>(bytes / operands[1].size(), 1);
  program.require(Use::Address, values(2));
  for (auto [index, source] : enumerate(operands[1]))
    program.store(source.value, mnemonic.space, address.value, address.offset + index * bytes,
                  bytes);
}

void Translator::translateUpdate(size_t address) {
  Slice old = program.temporary(), updated = program.temporary();
  int64_t offset = operands[address].front().offset;
  program.load(old, mnemonic.space, pointer(address), offset, mnemonic.elementBytes);
  Slices sources = values(address + 1);
  sources.push_back(old);
  // Whether a compare-and-swap writes at all depends on the comparison.
  if (operands.size() > address + 2)
    program.require(Use::Mask, {old, pointer(address + 1)});
  program.compute(updated, sources);
  program.store(updated, mnemonic.space, pointer(address), offset, mnemonic.elementBytes);
  program.compute(values(0, address), old);
}

bool Translator::run() {
  if (operands.size() < mnemonic.minOperands)
    return false;
  if (hasResult() && !all_of(operands[0], [](const Element &result) { return result.isRegister; }))
    return false;

  size_t last = operands.size() - 1;
  switch (mnemonic.kind) {
  case Kind::Load:
    translateLoad();
    break;
  case Kind::Store:
    translateStore();
    break;
  case Kind::Atomic:
    translateUpdate(1);
    break;
  case Kind::Reduction:
    translateUpdate(0);
    break;
  case Kind::AsyncCopy: {
    Slice data = program.temporary();
    program.load(data, Space::Global, pointer(1), 0, 16);
    program.store(data, Space::Shared, pointer(0), 0, 16);
    program.require(Use::Mask, values(2));
    break;
  }
  case Kind::Prefetch:
    program.require(Use::Address, values(0));
    break;
  case Kind::VariableTime:
    program.require(Use::Division, values(1));
    program.compute(values(0, 1), values(1));
    break;
  case Kind::Shuffle:
    // The second result says only whether the source lane was in range.
    program.require(Use::Lane, values(2));
    program.exchange(pointer(0), values(1, 2));
    program.compare(ArrayRef<Slice>(values(0, 1)).drop_front(), {});
    break;
  case Kind::Vote:
    program.require(Use::Lane, values(2));
    [[fallthrough]];
  case Kind::Matrix:
    program.exchange(values(0, 1), values(1));
    break;
  case Kind::BarrierVote:
    program.require(Use::Synchronization, values(1, last));
    program.exchange(values(0, 1), values(last));
    break;
  case Kind::Control:
    program.require(Use::Synchronization, values(0));
    break;
  case Kind::Exit:
    program.stop();
    break;
  default:
    translateArithmetic();
  }
  return true;
}

} // namespace

unsigned bytesOfType(StringRef type) {
  if (isOneOf(type, "b8 u8 s8"))
    return 1;
  if (isOneOf(type, "b16 u16 s16 f16 bf16"))
    return 2;
  if (isOneOf(type, "b32 u32 s32 f32 u16x2 s16x2 f16x2 bf16x2"))
    return 4;
  if (isOneOf(type, "b64 u64 s64 f64 f32x2"))
    return 8;
  return type == "b128" ? 16 : 0;
}

Mnemonic decode(StringRef text) {
  Mnemonic mnemonic;
  if (!decodeOpcode(text, mnemonic))
    return {};
  for (StringRef modifier : split(text, '.')) {
    if (unsigned bytes = bytesOfType(modifier))
      mnemonic.elementBytes = bytes;
    else if (modifier.empty() || isOneOf(modifier, kModifiers))
      decodeModifier(modifier, mnemonic);
    else
      return {};
  }
  return mnemonic;
}

bool translate(const Instruction &instruction, Program &program) {
  return Translator(instruction, program).run();
}

} // namespace ringsmith::check::ptx
