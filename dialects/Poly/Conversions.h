// The matrix of each base conversion. tile::MatrixAttr says what the entries mean.
#ifndef RINGSMITH_DIALECTS_POLY_CONVERSIONS_H
#define RINGSMITH_DIALECTS_POLY_CONVERSIONS_H

#include "dialects/Support/Syntax.h"

namespace ringsmith::poly {

struct ConversionMatrix {
  /// The number of source limbs in one sum: those of a digit, or all of them.
  unsigned sourcesPerSum = 0;
  Words factors, offsets;
  /// The modulus of the correction term, or 0 if there is no such term.
  uint64_t correctionModulus = 0;
  Words weights, entries, biases;
};

/// The matrix of one of the poly dialect's own conversions. Other dialects supply theirs.
ConversionMatrix matrixOfBaseConversion(mlir::Operation *conversion);

} // namespace ringsmith::poly

#endif
