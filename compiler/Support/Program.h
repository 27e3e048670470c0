// Finds the parts of a module, and says how far its program has been lowered.
#ifndef RINGSMITH_COMPILER_SUPPORT_PROGRAM_H
#define RINGSMITH_COMPILER_SUPPORT_PROGRAM_H

#include "compiler/Target/Schedule.h"
#include "dialects/ModArith/ModArith.h"
#include "dialects/Poly/Poly.h"
#include "dialects/Thread/Thread.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ringsmith {

/// The module's operation of this kind, if it has one. Passes keep the main program last.
template <typename Op>
Op findIn(mlir::ModuleOp module) {
  for (mlir::Operation &op : llvm::reverse(*module.getBody()))
    if (auto found = mlir::dyn_cast<Op>(op))
      return found;
  return {};
}

/// Whether an operation of this kind within `parent` passes a test.
template <typename Op>
bool contains(
    mlir::Operation *parent, llvm::function_ref<bool(Op)> test = [](Op) { return true; }) {
  auto stop = [&](Op op) {
    return test(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return parent->walk(stop).wasInterrupted();
}

inline mlir::ModuleOp moduleOf(mlir::Operation *op) {
  return op->getParentOfType<mlir::ModuleOp>();
}

/// The main program of an operation's module. All programs have its basis, passes and arithmetic.
inline tile::ProgramOp programOf(mlir::Operation *op) {
  return findIn<tile::ProgramOp>(moduleOf(op));
}

/// The limbs of the workspace of a program whose buffers are planned.
inline int64_t workspaceLimbsOf(tile::ProgramOp program) {
  return (*program.getOps<tile::WorkspaceOp>().begin()).getType().getLimbs();
}

/// The states of a tile.program, in order. Each shows in the IR itself.
enum class Progress : uint8_t { Arrays, ArithmeticChosen, Fused, LayoutsAssigned, BuffersPlanned };

Progress progressOf(tile::ProgramOp program);

/// The entries of a program's or a plan's `arithmetic`, one for each modulus of the basis.
inline llvm::SmallVector<modarith::ArithmeticAttr> arithmeticsIn(mlir::ArrayAttr list) {
  return llvm::to_vector(list.getAsRange<modarith::ArithmeticAttr>());
}

/// The moduli of an array's limbs.
inline llvm::ArrayRef<uint64_t> moduliOf(tile::BasisAttr basis, tile::ArrayType array) {
  return basis.getModuli().slice(array.getFirstModulus(), array.getLimbs());
}

/// The residues that a tile.constants gives.
inline llvm::ArrayRef<uint64_t> residuesOf(mlir::Value constants) {
  return asWords(constants.getDefiningOp<tile::ConstantsOp>().getValues());
}

inline KernelChoice choiceFor(tile::BodyOp body, const Schedule &schedule) {
  return schedule.choiceFor(body.getKernel().value_or(""), body.getShape().getPass(),
                            body.getMixNumber());
}

/// An error that is about the settings, and so has no place in the source.
inline mlir::InFlightDiagnostic settingsError(mlir::Operation *op) {
  return mlir::emitError(mlir::UnknownLoc::get(op->getContext()));
}

/// Starts the message `the schedule's "a" and "b"`. The diagnostic's metadata has the same keys.
mlir::InFlightDiagnostic scheduleError(mlir::Operation *op, llvm::ArrayRef<llvm::StringRef> keys);

} // namespace ringsmith

#endif
