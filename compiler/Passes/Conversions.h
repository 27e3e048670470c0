// The matrix of each base conversion. tile::MatrixAttr says what the entries mean.
#ifndef RINGSMITH_COMPILER_PASSES_CONVERSIONS_H
#define RINGSMITH_COMPILER_PASSES_CONVERSIONS_H

#include "dialects/Support/Syntax.h"

namespace ringsmith {

struct ConversionMatrix {
  /// The sources of one sum: a digit's, or all.
  unsigned sourcesPerSum = 0;
  Words factors, offsets;
  /// The modulus of the correction, or 0.
  uint64_t correctionModulus = 0;
  Words weights, entries, biases;

  /// For an operation with the trait poly::Conversion.
  static ConversionMatrix of(mlir::Operation *conversion);
};

} // namespace ringsmith

#endif
