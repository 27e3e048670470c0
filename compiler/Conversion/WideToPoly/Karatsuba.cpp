#include "compiler/Conversion/WideToPoly/Karatsuba.h"

using namespace mlir;

namespace ringsmith::wide {

Value schoolbook(ArrayBuilder &b, Value x, Value y) {
  if (intOf(x).getLength() < intOf(y).getLength())
    std::swap(x, y);
  unsigned last = intOf(x).getRank() - 1;
  int64_t terms = intOf(y).getLength();
  int64_t length = intOf(x).getLength() + terms - 1;
  Value shifted = b.toeplitz(x, length, terms);
  return b.sum(b.mul(shifted, b.withAxis(y, last, length)), last + 1);
}

/// The last leading axis numbers the pieces, so each halving takes a few kernels, however many
/// pieces there are.
static Value multiplyPieces(ArrayBuilder &b, Value x, Value y, unsigned depth) {
  int64_t n = std::max(intOf(x).getLength(), intOf(y).getLength());
  if (depth == 0 || n == 1)
    return schoolbook(b, x, y);
  unsigned axis = intOf(x).getRank() - 2;
  int64_t pieces = intOf(x).getShape()[axis];
  int64_t half = llvm::divideCeilSigned(n, 2);
  auto halves = [&](Value z) {
    Value low = b.coefficients(z, 0, half);
    Value high = b.coefficients(z, half, half);
    return b.concat({low, high, b.add(low, high)}, axis);
  };
  Value left = halves(x);
  Value products = multiplyPieces(b, left, halves(y), depth - 1);

  // x y = low + (mixed - low - high) X^half + high X^(2 half)
  enum Part : uint8_t { Low, High, Mixed };
  int64_t length = intOf(x).getLength() + intOf(y).getLength() - 1;
  auto term = [&](Part part, int64_t power) {
    return b.coefficients(b.window(products, axis, part * pieces, pieces), -power, length);
  };
  Value total = term(Mixed, half);
  total = b.add(total, term(Low, 0));
  total = b.add(total, term(High, 2 * half));
  total = b.sub(total, term(Low, half));
  total = b.sub(total, term(High, half));
  return b.wrap(total, widthOf(x).convolved(widthOf(y), n, /*negacyclic=*/false));
}

Value karatsuba(ArrayBuilder &b, Value x, Value y, unsigned depth) {
  unsigned axis = intOf(x).getRank() - 1;
  Value left = b.withAxis(x, axis);
  return b.withoutAxis(multiplyPieces(b, left, b.withAxis(y, axis), depth), axis);
}

} // namespace ringsmith::wide
