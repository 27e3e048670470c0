// The matrix of each base conversion. tile::MatrixAttr says what the entries mean.
#ifndef RINGSMITH_DIALECTS_POLY_CONVERSIONS_H
#define RINGSMITH_DIALECTS_POLY_CONVERSIONS_H

#include "dialects/Support/Syntax.h"

namespace ringsmith::poly {

struct ConversionMatrix {
  /// The sources of one sum: a digit's, or all.
  unsigned sourcesPerSum = 0;
  Words factors, offsets;
  /// The modulus of the correction, or 0.
  uint64_t correctionModulus = 0;
  Words weights, entries, biases;
};

/// For the conversions of the poly dialect itself.
ConversionMatrix matrixOfBaseConversion(mlir::Operation *conversion);

} // namespace ringsmith::poly

#endif
