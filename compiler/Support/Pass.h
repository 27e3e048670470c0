// The base classes of all passes. Each checks that the module is in the state that its passes
// expect, so a pass that is run out of order says so.
#ifndef RINGSMITH_COMPILER_SUPPORT_PASS_H
#define RINGSMITH_COMPILER_SUPPORT_PASS_H

#include "compiler/Support/Program.h"
#include "compiler/Target/Settings.h"

#include "mlir/Pass/Pass.h"

namespace ringsmith {

class ModulePass : public mlir::OperationPass<mlir::ModuleOp> {
public:
  /// A tool makes its passes before it has read its flags, so a pass asks for the settings late.
  using SettingsSource = std::function<const Settings &()>;

  void setSettings(SettingsSource source) { settingsSource = std::move(source); }

protected:
  using OperationPass::OperationPass;

  virtual mlir::LogicalResult run(mlir::ModuleOp module) = 0;
  const Settings &settings() const { return settingsSource(); }

  /// Reports that this pass must come after, or before, another.
  mlir::LogicalResult mustFollow(llvm::StringRef pass);
  mlir::LogicalResult mustPrecede(llvm::StringRef pass);

  /// The user's functions. Fails unless they are all that the module holds, and have one block
  /// each.
  mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>> sourceFunctions();

  /// Fails unless operations of other dialects than poly have been fused into routines.
  mlir::LogicalResult requireRoutines(mlir::func::FuncOp function);

  /// Whether any operation of the module is of the dialect.
  template <typename Dialect>
  bool moduleHas() {
    auto stop = [](mlir::Operation *op) {
      return mlir::isa_and_nonnull<Dialect>(op->getDialect()) ? mlir::WalkResult::interrupt()
                                                              : mlir::WalkResult::advance();
    };
    return getOperation().walk(stop).wasInterrupted();
  }

private:
  void runOnOperation() final;

  SettingsSource settingsSource;
};

/// A pass on each function that the user wrote, in the module's order.
class SourcePass : public ModulePass {
protected:
  using ModulePass::ModulePass;

  virtual mlir::LogicalResult runOnFunction(mlir::func::FuncOp function) = 0;

private:
  mlir::LogicalResult run(mlir::ModuleOp module) final;
};

/// A pass on tile.programs.
class AnyProgramPass : public ModulePass {
protected:
  AnyProgramPass(mlir::TypeID id, Progress expected, bool runsOnce)
      : ModulePass(id), expected(expected), runsOnce(runsOnce) {}

  virtual mlir::LogicalResult runOnProgram(tile::ProgramOp program) = 0;

private:
  mlir::LogicalResult run(mlir::ModuleOp module) final;

  Progress expected;
  bool runsOnce;
};

/// Runs on each program, and on a callee before its callers.
template <Progress Expected>
class ProgramPass : public AnyProgramPass {
protected:
  explicit ProgramPass(mlir::TypeID id) : AnyProgramPass(id, Expected, /*runsOnce=*/false) {}
};

/// Runs once, on the main program, to decide what all programs share: their arithmetic or bodies.
template <Progress Expected>
class WholeProgramPass : public AnyProgramPass {
protected:
  explicit WholeProgramPass(mlir::TypeID id) : AnyProgramPass(id, Expected, /*runsOnce=*/true) {}
};

} // namespace ringsmith

#endif
