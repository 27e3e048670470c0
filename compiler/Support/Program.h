// What passes record on the module, for the passes after them and for the bundle.
#ifndef RINGSMITH_COMPILER_SUPPORT_PROGRAM_H
#define RINGSMITH_COMPILER_SUPPORT_PROGRAM_H

#include "dialects/ModArith/ModArith.h"
#include "dialects/Tile/Tile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace ringsmith {

/// On the module.
constexpr llvm::StringLiteral kName = "tile.name";
constexpr llvm::StringLiteral kBasis = "tile.basis";
constexpr llvm::StringLiteral kPasses = "tile.passes";         // the index bits of each pass
constexpr llvm::StringLiteral kArithmetic = "tile.arithmetic"; // that of each row of the basis
constexpr llvm::StringLiteral kConstants = "tile.constants";   // the words that start the tables
constexpr llvm::StringLiteral kTableBytes = "tile.table_bytes";
constexpr llvm::StringLiteral kTwiddleBytes = "tile.twiddle_bytes";
constexpr llvm::StringLiteral kMixes = "tile.mixes"; // the number of bodies that walk the limbs

/// On the arguments of the main function. The one argument without a type is the workspace.
constexpr llvm::StringLiteral kOperandType = "tile.type"; // the polynomials that it holds
constexpr llvm::StringLiteral kOperandRow = "tile.row";
constexpr llvm::StringLiteral kIsOutput = "tile.output";

/// On kernels.
constexpr llvm::StringLiteral kThreads = "tile.threads"; // of a block
constexpr llvm::StringLiteral kCluster = "tile.cluster";
constexpr llvm::StringLiteral kRegisterCap = "tile.register_cap";
constexpr llvm::StringLiteral kArgumentCount = "tile.argument_count";
constexpr llvm::StringLiteral kSharedBytes = "tile.shared_bytes";
constexpr llvm::StringLiteral kScratchBytes = "tile.scratch_bytes"; // on the host
constexpr llvm::StringLiteral kAwaits = "tile.awaits";
constexpr llvm::StringLiteral kLanes = "tile.lanes"; // the threads in a CPU's vector

/// On a loop of a host kernel that runs over the threads.
constexpr llvm::StringLiteral kThreadLoop = "tile.thread_loop";

inline int64_t integerOf(mlir::Operation *op, llvm::StringRef name) {
  auto attribute = op->getAttrOfType<mlir::IntegerAttr>(name);
  return attribute ? attribute.getInt() : 0;
}

inline void setInteger(mlir::Operation *op, llvm::StringRef name, int64_t value) {
  op->setAttr(name, mlir::Builder(op->getContext()).getI64IntegerAttr(value));
}

/// The blocks in a cluster of a kernel.
inline int64_t clusterOf(mlir::Operation *kernel) {
  return std::max<int64_t>(integerOf(kernel, kCluster), 1);
}

inline bool isKernel(mlir::Operation *op) { return op->hasAttr(kThreads); }

/// The function that the user wrote, in whatever state it now is.
inline mlir::func::FuncOp mainOf(mlir::ModuleOp module) {
  for (auto function : module.getOps<mlir::func::FuncOp>())
    if (!isKernel(function))
      return function;
  return {};
}

inline tile::BasisAttr basisOf(mlir::ModuleOp module) {
  return module->getAttrOfType<tile::BasisAttr>(kBasis);
}

inline llvm::ArrayRef<int32_t> passesOf(mlir::ModuleOp module) {
  return module->getAttrOfType<mlir::DenseI32ArrayAttr>(kPasses);
}

inline llvm::SmallVector<modarith::ArithmeticAttr> arithmeticOfRows(mlir::ModuleOp module) {
  auto rows = module->getAttrOfType<mlir::ArrayAttr>(kArithmetic);
  return llvm::to_vector(rows.getAsRange<modarith::ArithmeticAttr>());
}

/// The moduli of an array's limbs.
inline llvm::ArrayRef<uint64_t> moduliOf(tile::BasisAttr basis, tile::ArrayType array) {
  return basis.getModuli().slice(array.getRow(), array.getLimbs());
}

/// The residues that a tile.constants gives.
inline llvm::ArrayRef<uint64_t> residuesOf(mlir::Value constants) {
  return asWords(constants.getDefiningOp<tile::ConstantsOp>().getValues());
}

/// An error that is about the settings, and so has no place in the source.
inline mlir::InFlightDiagnostic settingsError(mlir::Operation *op) {
  return mlir::emitError(mlir::UnknownLoc::get(op->getContext()));
}

} // namespace ringsmith

#endif
