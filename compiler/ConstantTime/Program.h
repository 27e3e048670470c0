// The form into which PTX, SASS, x86-64 and AArch64 are all translated. It keeps where values flow
// and drops what they are. One machine instruction becomes a few operations:
//
//   add rax, [rsp + 8]     t = add rsp, 8;  u = load t;  flags = compare rax, u;  rax = add rax, u
//
// The front ends build it, and Taint.cpp gives it its meaning.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_PROGRAM_H
#define RINGSMITH_COMPILER_CONSTANTTIME_PROGRAM_H

#include "compiler/ConstantTime/Check.h"
#include "compiler/ConstantTime/Conditions.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <deque>
#include <vector>

namespace ringsmith::check {

using Register = uint32_t;
using Label = uint32_t;
/// Memory whose contents are followed: a variable, a stack, or constant data.
using Region = uint32_t;

/// Reads as a public number and ignores writes. It stands for every literal.
constexpr Register kLiteral = 0;
/// This many registers after `kLiteral` carry values between the operations of one instruction. The
/// number is a generous estimate, and an instruction that needs more is refused.
constexpr Register kTemporaryCount = 255;
constexpr uint32_t kAllBits = ~0u;

/// Some bits of a register, such as `al`, a flag, or one of several packed predicates.
struct Slice {
  Slice(Register reg = kLiteral, uint32_t bits = kAllBits) : reg(reg), bits(bits) {}
  Register reg;
  uint32_t bits;
};
using Slices = llvm::SmallVector<Slice, 4>;

/// The predicate under which a GPU instruction executes. Its register tells whether the predicate
/// is secret. Two guards with the same condition must have the same value, for as long as execution
/// only goes forward in one function.
struct Guard {
  Register reg = kLiteral;
  Condition condition = kAlways;

  explicit operator bool() const { return reg != kLiteral; }
};

enum class RegionKind : uint8_t {
  Constant, ///< Always public.
  Private,  ///< One thread's own, so followed word by word, in program order.
  Shared,   ///< Other threads write it at any time, so it holds all that is ever stored in it.
};

/// What an instruction itself says about the memory that it accesses.
enum class Space : uint8_t {
  Global, ///< Holds secrets.
  Private,
  Shared,
  Generic, ///< On a GPU, any of these.
  Host,    ///< The region that the pointer came from, and otherwise memory that holds secrets.
};

/// The ways in which a value can show in an instruction's timing.
enum class Use : uint8_t { Branch, Address, Mask, Lane, Division, Synchronization };

enum class Opcode : uint8_t {
  Compute,
  Compare,
  Exchange,
  Copy,
  Add,
  Select,
  Address,
  Align,
  // An operation with any of the following opcodes must have a public guard.
  Load,
  Store,
  Require,
  Jump,
  Branch,
  Call,
  Return,
  Stop,
  Bind,
};

struct Operation {
  Opcode opcode;
  Space space = Space::Global;
  Use use = Use::Branch;
  Guard guard = {};
  uint32_t origin = 0;
  uint32_t argument = 0; ///< A label, a region, or the bytes of an access.
  int64_t offset = 0;
  llvm::SmallVector<Slice, 1> results = {};
  llvm::SmallVector<Slice, 3> sources = {};
};

/// The instruction that operations came from. The strings must outlive the program.
struct Origin {
  llvm::StringRef function;
  llvm::StringRef text;
  uint64_t position;
};

class Program {
public:
  enum class Positions : uint8_t { Lines, Offsets };
  explicit Program(Positions positions) : positions(positions) {}

  /// Returns the first of `count` new registers.
  Register newRegisters(uint32_t count = 1);
  Region newRegion(RegionKind kind);
  Label newLabel();
  /// A register that is valid until the next instruction begins.
  Register temporary();

  void bind(Label label);
  /// Makes `label` a second name for the bound label `target`.
  void alias(Label label, Label target) { labels[label] = labels[target]; }
  bool isBound(Label label) const { return labels[label] != kUnbound; }
  /// Starts a kernel here, with every register public.
  void addEntry() { entries.push_back(operations.size()); }

  /// Starts an instruction: the operations up to the next one have this origin and guard.
  void begin(Origin origin, Guard guard = {});
  /// Fails the check at the current instruction, whether or not it can be reached.
  void reject(llvm::StringRef reason);
  void rejectUnknown() { reject("the check does not know this instruction"); }

  /// The results are any function of the sources. If a source is a pointer, they may point
  /// anywhere.
  void compute(llvm::ArrayRef<Slice> results, llvm::ArrayRef<Slice> sources);
  /// Like `compute`, for results that cannot be pointers.
  void compare(llvm::ArrayRef<Slice> results, llvm::ArrayRef<Slice> sources);
  /// Like `compute`, but the sources may be those of other threads, as in a shuffle.
  void exchange(llvm::ArrayRef<Slice> results, llvm::ArrayRef<Slice> sources);
  void copy(Slice result, Slice source);
  /// A sum, which points into the same region as the pointer among its terms.
  void add(Slice result, llvm::ArrayRef<Slice> terms, int64_t offset = 0);
  void select(Slice result, Slice condition, Slice first, Slice second);
  void address(Slice result, Region region);
  /// Rounds a stack pointer down.
  void align(Slice result, Slice source);

  void load(Slice result, Space space, Slice pointer, int64_t offset, uint32_t bytes);
  void store(Slice source, Space space, Slice pointer, int64_t offset, uint32_t bytes);
  /// Demands that the sources are public.
  void require(Use use, llvm::ArrayRef<Slice> sources);

  void jump(Label target) { append(Opcode::Jump).argument = target; }
  /// Goes either to the target or to the next operation.
  void branch(Label target) { append(Opcode::Branch).argument = target; }
  void call(Label target);
  void returnToCaller() { append(Opcode::Return); }
  void stop() { append(Opcode::Stop); }

  size_t size() const { return operations.size(); }
  const Operation &operator[](size_t index) const { return operations[index]; }
  size_t indexOf(Label label) const { return labels[label]; }
  llvm::ArrayRef<size_t> getEntries() const { return entries; }
  llvm::ArrayRef<RegionKind> getRegions() const { return regions; }
  Conditions &getConditions() { return conditions; }
  Register getRegisterCount() const { return registerCount; }
  const std::optional<Leak> &getRejection() const { return rejection; }
  Leak leakAt(uint32_t origin, llvm::StringRef reason) const;

private:
  static constexpr size_t kUnbound = SIZE_MAX;

  Operation &append(Opcode opcode, llvm::ArrayRef<Slice> results = {},
                    llvm::ArrayRef<Slice> sources = {});

  Positions positions;
  Conditions conditions;
  std::deque<Operation> operations;
  std::vector<Origin> origins;
  std::vector<size_t> labels;
  std::vector<size_t> entries;
  std::vector<RegionKind> regions;
  std::optional<Leak> rejection;
  Register registerCount = 1 + kTemporaryCount;
  Register lastTemporary = kLiteral;
  Guard guard;
};

} // namespace ringsmith::check

#endif
