// The PTX instructions that the check knows, and how values flow through each.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_PTXINSTRUCTIONS_H
#define RINGSMITH_COMPILER_CONSTANTTIME_PTXINSTRUCTIONS_H

#include "compiler/ConstantTime/Program.h"

namespace ringsmith::check::ptx {

enum class Kind : uint8_t {
  Unknown,
  Arithmetic,
  Matrix,
  Move,
  Add,
  Compare,
  Select,
  VariableTime,
  Load,
  Store,
  Atomic,
  Reduction,
  AsyncCopy,
  Prefetch,
  Shuffle,
  Vote,
  BarrierVote,
  Control,
  Exit,
  // The following kinds name labels or functions, so the parser translates them.
  Branch,
  IndexedBranch,
  Call,
  Return,
};

/// What an opcode and its modifiers say, such as `ld.shared.v2.u64`.
struct Mnemonic {
  Kind kind = Kind::Unknown;
  unsigned minOperands = 0;
  Space space = Space::Generic;
  bool isConstant = false;
  bool isParameter = false;
  bool readsCarry = false;
  bool writesCarry = false;
  unsigned elementBytes = 4;
  unsigned elementCount = 1;
};

Mnemonic decode(llvm::StringRef text);

/// A register, a literal or an address: `value + offset`.
struct Element {
  Slice value;
  int64_t offset = 0;
  bool isRegister = false;
};

/// An operand is one element, or the elements of `{a, b}` or `p|q`.
using Operand = llvm::SmallVector<Element, 1>;

struct Instruction {
  Mnemonic mnemonic;
  llvm::SmallVector<Operand, 4> operands;
  Register carry;
  bool isInKernel;
};

/// Appends the operations of an instruction. Returns false if its operands do not fit it.
bool translate(const Instruction &instruction, Program &program);

/// The bytes of a type such as `u64`, or zero for any other word.
unsigned bytesOfType(llvm::StringRef type);

} // namespace ringsmith::check::ptx

#endif
