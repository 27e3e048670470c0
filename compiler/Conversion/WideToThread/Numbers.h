// Arithmetic on an integer that one thread holds, without a branch or a carry flag.
//
// A number is a sum of columns times powers of 2^radix. Digits have under 32 bits and columns 64,
// so sums and products only add up columns, and carries move once, when digits are needed again.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_NUMBERS_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_NUMBERS_H

#include "compiler/Support/Integers.h"
#include "dialects/Wide/Width.h"

namespace ringsmith::wide {

using Values = llvm::SmallVector<mlir::Value>;

struct Number {
  /// The signed columns, from the least significant up.
  Values columns = {};
  /// No column's magnitude is beyond 2^columnBits.
  unsigned columnBits = 0;
  /// Whether the columns are digits in [0, 2^radix), but for a negative last one.
  bool isCarried = false;
  /// The number's width. If only its low bits are computed, this is the width of those bits.
  Width width;
};

class NumberBuilder {
public:
  /// The largest magnitude of a column, in bits. Its 64 bits also hold a sign and an incoming
  /// carry.
  static constexpr unsigned kColumnBits = 62;
  /// Digits of this width multiply as signed 32-bit words, and a column holds four such products.
  static constexpr unsigned kMaxRadix = 30;

  NumberBuilder(IntegerBuilder &builder, unsigned radix) : b(builder), radix(radix) {}

  unsigned getRadix() const { return radix; }
  size_t digitsFor(Width width) const { return llvm::divideCeil(width.bits(), radix); }

  /// Bits `offset` and up of an integer in pieces of `size` bits, wrapped into a width. The last
  /// piece of a signed integer carries its sign.
  Number regroup(llvm::ArrayRef<mlir::Value> pieces, unsigned size, bool isSigned, int64_t offset,
                 Width width);
  /// floor(x / 2^offset), wrapped into a width.
  Number shift(const Number &x, int64_t offset, Width width);
  /// Cuts x into `count` pieces of `size` bits.
  Values piecesOf(const Number &x, unsigned size, size_t count);
  /// A number from its unsigned digits.
  Number fromDigits(Values digits) const;
  Number constant(llvm::ArrayRef<uint64_t> words, Width width);

  Number carry(const Number &x);
  Number add(Number x, Number y, Width width, bool subtracts = false);
  Number multiply(const Number &x, const Number &y, Width width);
  /// x times a signed 64-bit factor of magnitude up to 2^bits.
  Number scale(const Number &x, mlir::Value factor, unsigned bits, Width width);
  /// x if a public condition holds, and else 0.
  Number keepIf(mlir::Value condition, Number x);

  /// `start` plus term(i) for i below `count`, which is at most `most`.
  Number sum(const Number &start, mlir::Value count, int64_t most,
             llvm::function_ref<Number(mlir::Value)> term);

private:
  mlir::Value bitsAt(llvm::ArrayRef<mlir::Value> pieces, unsigned size, bool isSigned,
                     int64_t offset, unsigned count);
  mlir::Value shiftSigned(mlir::Value x, int64_t amount);
  mlir::Value lastDigit(mlir::Value column, Width width);
  mlir::Value narrow(mlir::Value x, bool isSigned);
  mlir::Value zero() { return b.number(0, 64); }

  IntegerBuilder &b;
  unsigned radix;
};

} // namespace ringsmith::wide

#endif
