// What a program holds, and the NTT passes that suit it.
#ifndef RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_CENSUS_H
#define RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_CENSUS_H

#include "compiler/Target/Settings.h"
#include "dialects/Poly/Poly.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ringsmith {

struct Census {
  explicit Census(llvm::ArrayRef<mlir::func::FuncOp> functions);

  /// The index bits of each NTT pass, from the high bits down.
  llvm::SmallVector<int32_t> choosePasses(const Settings &settings) const;

  /// Never empty.
  llvm::SmallVector<poly::RingAttr> rings;
  /// In limbs, of the arrays in memory.
  int64_t largestArray = 0;
  /// The most limbs of a digit that a key switch raises.
  unsigned digitSize = 0;
  /// The most digits of a key switch.
  int64_t digits = 0;
  /// Whether polynomials are multiplied or summed, and whether anything but transforms is done.
  bool multiplies = false, onlyTransforms = true;

private:
  void add(mlir::func::FuncOp source);
};

} // namespace ringsmith

#endif
