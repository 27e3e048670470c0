// A builder of wide operations, which works out their types.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_WIDE_ARRAYS_H
#define RINGSMITH_COMPILER_TRANSFORMS_WIDE_ARRAYS_H

#include "dialects/Wide/Wide.h"

namespace ringsmith::wide {

/// The largest product that one thread computes, as the bits of one factor times those of the
/// other: 1,024 by 1,024 bits, or about 1,200 products of 30-bit digits. It is an estimate, which
/// trades the size of that unrolled code against the extra launches of a product by transforms.
constexpr int64_t kShortProduct = int64_t(1) << 20;

/// The widest integer that one thread holds. It is an estimate: a wider integer costs a thread more
/// code and spills, while spreading its words over threads costs a scan for the carries.
constexpr int64_t kShortBits = int64_t(1) << 14;

/// If the last axis has fewer than `kFew` integers, a thread for each leaves most lanes idle, so
/// their words are spread over threads above `kShortBitsOfFew` bits already. Both are estimates.
constexpr int64_t kFew = 16;
constexpr int64_t kShortBitsOfFew = 2048;

/// Whether the words of each integer are spread over threads.
inline bool isLong(IntType type) {
  return type.getBits() > (type.getLength() < kFew ? kShortBitsOfFew : kShortBits);
}

class ArrayBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Numbers = llvm::ArrayRef<int64_t>;

  IntType typeFor(Numbers shape, Width width) { return IntType::get(getContext(), shape, width); }

  /// An array that has the same positive number at every index.
  mlir::Value constant(const llvm::APInt &number, Numbers shape);
  mlir::Value add(mlir::Value x, mlir::Value y);
  mlir::Value sub(mlir::Value x, mlir::Value y);
  mlir::Value mul(mlir::Value x, mlir::Value y);
  mlir::Value wrap(mlir::Value x, Width width);
  mlir::Value sum(mlir::Value x, unsigned axis);
  mlir::Value concat(mlir::ValueRange parts, unsigned axis);
  mlir::Value convolve(mlir::Value x, mlir::Value y);

  /// `count` indices of an axis from `first` on, which may reach beyond it on either side.
  mlir::Value window(mlir::Value x, unsigned axis, int64_t first, int64_t count);
  /// A window on the last axis.
  mlir::Value coefficients(mlir::Value x, int64_t first, int64_t count) {
    return window(x, intOf(x).getRank() - 1, first, count);
  }
  /// x, repeated along a new axis.
  mlir::Value withAxis(mlir::Value x, unsigned axis, int64_t extent = 1);
  /// x at index 0 of an axis, without that axis.
  mlir::Value withoutAxis(mlir::Value x, unsigned axis);
  /// The matrix of `rows` by `columns` whose entry (i, j) is coefficient i - j.
  mlir::Value toeplitz(mlir::Value x, int64_t rows, int64_t columns);
  /// Applies the view `model` to the leading axes of x.
  mlir::Value viewLike(ViewOp model, mlir::Value x);

private:
  /// Axis i of x follows axis `sources[i]` of the result, or stays where it is if that is -1.
  ViewOp follow(mlir::Value x, Numbers shape, Numbers sources, Numbers offsets = {});
};

} // namespace ringsmith::wide

#endif
