// What the x86-64 and AArch64 front ends have in common.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_HOST_H
#define RINGSMITH_COMPILER_CONSTANTTIME_HOST_H

#include "compiler/ConstantTime/Program.h"

#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrDesc.h"
#include "llvm/MC/MCRegisterInfo.h"

namespace ringsmith::check::host {

/// A decoded instruction. LLVM installs no header with its targets' opcodes, so instructions are
/// told apart by their printed text, and registers by their names.
struct Instruction {
  const llvm::MCInst &inst;
  const llvm::MCInstrDesc &description;
  llvm::StringRef mnemonic;
  llvm::StringRef operandText;
};

/// Translates everything but control flow, which LLVM describes alike for all targets.
class Translator {
public:
  Translator(Program &program, const llvm::MCRegisterInfo &registerInfo)
      : program(program), registerInfo(registerInfo),
        constants(program.newRegion(RegionKind::Constant)),
        stack(program.newRegion(RegionKind::Private)) {}
  virtual ~Translator() = default;

  /// Sets up the registers of an `rs_host_kernel`.
  virtual void enter() = 0;
  /// Appends the operations of an instruction. Returns false if it is not known.
  virtual bool translate(const Instruction &instruction) = 0;
  /// The registers or flags that a conditional branch tests.
  virtual Slices conditionOf(const Instruction &instruction) = 0;

protected:
  Program &program;
  const llvm::MCRegisterInfo &registerInfo;
  /// One region for the arguments and the object's own data. No kernel may write to either.
  Region constants;
  Region stack;
};

std::unique_ptr<Translator> createX86Translator(Program &program,
                                                const llvm::MCRegisterInfo &registerInfo);
std::unique_ptr<Translator> createAArch64Translator(Program &program,
                                                    const llvm::MCRegisterInfo &registerInfo);

} // namespace ringsmith::check::host

#endif
