// Emits a mix across limbs, by wide multiply-accumulate or on byte tensor cores.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_MIX_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_MIX_H

#include "compiler/Conversion/TileToThread/TensorCores.h"

namespace ringsmith {

/// The correction of a mix, from the integers of its sources and the address of its weights.
/// With `steps` it runs on tensor cores, and `sources` has the lane's word of each step.
Registers emitCorrection(const Thread &thread, llvm::ArrayRef<Registers> sources, unsigned bits,
                         mlir::Value modulusIndex, mlir::Value weights,
                         std::optional<ByteSteps> steps = {});

/// Starts to copy the entries of a mix to its buffer.
void fetchEntries(const Thread &thread, tile::MixOp mix);

class MixEmitter {
public:
  /// Emits what all target limbs share: the sources, scaled, and the correction.
  MixEmitter(const Thread &thread, tile::MixOp mix);

  /// Emits the target limb that the thread is at now.
  Registers emitTarget() const;

private:
  mlir::Value word(MatrixWord which, unsigned width = 32) const {
    return thread.bindingWord(matrix, which, width);
  }

  void readBytes();
  Registers readSource(mlir::Value number, bool mayBeMissing) const;
  Registers correction(std::optional<ByteSteps> steps) const;

  const Thread &thread;
  IntegerBuilder &b;
  mlir::Value view, matrix, buffer;
  tile::MatrixType type;
  tile::LayoutAttr layout;
  /// The integers of each term. On tensor cores, the halves of each step and pair of registers.
  llvm::SmallVector<Registers> terms;
};

} // namespace ringsmith

#endif
