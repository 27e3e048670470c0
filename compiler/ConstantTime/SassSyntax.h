// One instruction of SASS, as nvdisasm prints it.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_SASSSYNTAX_H
#define RINGSMITH_COMPILER_CONSTANTTIME_SASSSYNTAX_H

#include "compiler/ConstantTime/Program.h"

namespace ringsmith::check::sass {

/// The register files R, UR, P and UP follow each other among a Program's registers, and each takes
/// this many.
constexpr Register kFileSize = 256;
constexpr Register kRegisterCount = 4 * kFileSize;
constexpr Register kFirstRegister = 1 + kTemporaryCount;
constexpr Register kStackPointer = kFirstRegister + 1;
constexpr Register kFirstPredicate = kFirstRegister + 2 * kFileSize;
constexpr Register kFirstUniformPredicate = kFirstRegister + 3 * kFileSize;
/// Of a file of predicates, only P0 to P6 exist.
constexpr unsigned kPredicateCount = 7;

/// A register inside brackets, with its suffix: `64` in `[R2.64]`.
struct AddressPart {
  Register reg;
  llvm::StringRef suffix;
};

struct Operand {
  enum Kind : uint8_t {
    Word,      ///< `R2`, `-UR4`, `RZ`
    Predicate, ///< `P0`, `!UPT`
    Constant,  ///< `c[0x0][R4+0x210]`
    Address,   ///< `desc[UR4][R2.64+0x10]`
    Target,    ///< "`(.L_x_0)"
    Other,     ///< A number, a special register or a convergence barrier.
  };
  Kind kind = Other;
  llvm::StringRef text;
  Register reg = kLiteral;
  /// Whether a negation, a complement or an absolute value is applied to the operand.
  bool isModified = false;
  llvm::StringRef suffix = {};
  /// An integer, or the offset of an address.
  std::optional<int64_t> number = {};
  llvm::SmallVector<AddressPart, 2> parts = {};
  Register descriptor = kLiteral;

  /// The register `index` places after this one. Every part of `RZ` is `RZ`.
  Register word(unsigned index) const { return reg == kLiteral ? kLiteral : reg + index; }
};

struct Instruction {
  /// The instruction's text, without the comment that may follow it.
  llvm::StringRef text;
  Operand guard = {Operand::Predicate, "PT"};
  llvm::StringRef opcode;
  llvm::SmallVector<llvm::StringRef, 4> modifiers;
  llvm::SmallVector<Operand, 6> operands;
  /// The labels that the instruction names, and those that nvdisasm lists for an indirect branch.
  llvm::SmallVector<llvm::StringRef, 1> targets;

  /// `@!PT` guards an instruction that never executes.
  bool isDead() const { return guard.reg == kLiteral && guard.isModified; }
  /// Whether the instruction has one of these modifiers, which are separated by spaces.
  bool has(llvm::StringRef names) const;
};

/// P2R and R2P, which move predicates to and from the bits of a word.
struct Packing {
  bool packs;
  /// Each predicate, with the index of its bit.
  llvm::SmallVector<std::pair<Register, unsigned>> bits = {};
};
std::optional<Packing> packingOf(const Instruction &instruction);

/// The truth tables of `a & b` and `a | b` in LOP3, where a = 0xf0 and b = 0xcc.
constexpr int64_t kAndTable = 0xc0, kOrTable = 0xfc;

/// Parses what follows the offset on a line of the listing.
Instruction parseInstruction(llvm::StringRef line);

} // namespace ringsmith::check::sass

#endif
