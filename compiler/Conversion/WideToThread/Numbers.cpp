#include "compiler/Conversion/WideToThread/Numbers.h"

using namespace mlir;

namespace ringsmith::wide {

static uint64_t maskOf(int64_t bits) { return llvm::maskTrailingOnes<uint64_t>(bits); }

Value NumberBuilder::shiftSigned(Value x, int64_t amount) {
  return b.createOrFold<arith::ShRSIOp>(x, b.number(std::min<int64_t>(amount, 63), 64));
}

/// Leaves a digit's value as it is, but shows the back end that a 32-bit multiplication will do.
Value NumberBuilder::narrow(Value x, bool isSigned) {
  Value half = b.resize(x, 32);
  return isSigned ? b.createOrFold<arith::ExtSIOp>(b.getI64Type(), half) : b.resize(half, 64);
}

/// Wraps a column to the bits that the last digit of a number of this width has.
Value NumberBuilder::lastDigit(Value column, Width width) {
  int64_t bits = (width.bits() - 1) % radix + 1;
  return width.isSigned ? shiftSigned(b.shiftLeft(column, 64 - bits), 64 - bits)
                        : b.bitAnd(column, maskOf(bits));
}

Value NumberBuilder::bitsAt(ArrayRef<Value> pieces, unsigned size, bool isSigned, int64_t offset,
                            unsigned count) {
  Value bits = zero();
  auto last = int64_t(pieces.size()) - 1;
  for (int64_t i = std::clamp<int64_t>(offset / size, 0, last); i <= last; ++i) {
    int64_t position = i * size - offset;
    if (position >= count)
      break;
    if (position >= 0)
      bits = b.bitOr(b.shiftLeft(pieces[i], position), bits);
    else if (i == last && isSigned)
      bits = b.bitOr(shiftSigned(pieces[i], -position), bits);
    else if (-position < size)
      bits = b.bitOr(b.shiftRight(pieces[i], -position), bits);
  }
  return b.bitAnd(bits, maskOf(count));
}

Number NumberBuilder::regroup(ArrayRef<Value> pieces, unsigned size, bool isSigned, int64_t offset,
                              Width width) {
  Number x{{}, radix, true, width};
  for (size_t digit = 0; digit < digitsFor(width); ++digit)
    x.columns.push_back(bitsAt(pieces, size, isSigned, offset + int64_t(digit * radix), radix));
  x.columns.back() = lastDigit(x.columns.back(), width);
  return x;
}

Number NumberBuilder::shift(const Number &x, int64_t offset, Width width) {
  return regroup(carry(x).columns, radix, x.width.isSigned, offset, width);
}

Values NumberBuilder::piecesOf(const Number &x, unsigned size, size_t count) {
  Values digits = carry(x).columns;
  return llvm::map_to_vector<6>(llvm::seq<int64_t>(int64_t(count)), [&](int64_t piece) {
    return bitsAt(digits, radix, x.width.isSigned, piece * size, size);
  });
}

Number NumberBuilder::fromDigits(Values digits) const {
  Width width{int64_t(digits.size() * radix), false};
  return {std::move(digits), radix, true, width};
}

Number NumberBuilder::constant(ArrayRef<uint64_t> words, Width width) {
  return regroup(llvm::map_to_vector(words, [&](uint64_t word) { return b.number(word, 64); }), 64,
                 width.isSigned, 0, width);
}

Number NumberBuilder::carry(const Number &x) {
  if (x.isCarried)
    return x;
  Number carried{{}, radix, true, x.width};
  size_t count = digitsFor(x.width);
  Value rest = zero();
  for (size_t digit = 0; digit < count; ++digit) {
    if (digit < x.columns.size())
      rest = b.add(x.columns[digit], rest);
    carried.columns.push_back(digit + 1 < count ? b.bitAnd(rest, maskOf(radix))
                                                : lastDigit(rest, x.width));
    rest = shiftSigned(rest, radix);
  }
  return carried;
}

Number NumberBuilder::add(Number x, Number y, Width width, bool subtracts) {
  for (Number *term : {&x, &y})
    if (term->columnBits >= kColumnBits)
      *term = carry(*term);
  x.columns.resize(std::max(x.columns.size(), y.columns.size()), zero());
  for (auto [column, other] : llvm::zip(x.columns, y.columns))
    column = subtracts ? b.sub(column, other) : b.add(column, other);
  return {x.columns, std::max(x.columnBits, y.columnBits) + 1, false, width};
}

Number NumberBuilder::multiply(const Number &x, const Number &y, Width width) {
  Values left = carry(x).columns;
  Values right = carry(y).columns;
  Values columns(std::min(left.size() + right.size() - 1, digitsFor(width)), zero());
  for (auto [i, u] : llvm::enumerate(left)) {
    for (size_t j = 0; j < right.size() && i + j < columns.size(); ++j) {
      bool isSigned =
          (x.width.isSigned && i + 1 == left.size()) || (y.width.isSigned && j + 1 == right.size());
      Value first = narrow(u, isSigned);
      columns[i + j] = b.add(b.mul(first, narrow(right[j], isSigned)), columns[i + j]);
    }
  }
  auto digitBits = [&](Width of) { return unsigned(std::min<int64_t>(of.magnitude, radix)); };
  return {columns,
          digitBits(x.width) + digitBits(y.width) +
              llvm::Log2_64_Ceil(std::min(left.size(), right.size())),
          false, width};
}

Number NumberBuilder::scale(const Number &x, Value factor, unsigned bits, Width width) {
  Values columns = carry(x).columns;
  factor = narrow(factor, /*isSigned=*/true);
  for (Value &column : columns)
    column = b.mul(narrow(column, /*isSigned=*/true), factor);
  return {columns, radix + bits, false, width};
}

Number NumberBuilder::keepIf(Value condition, Number x) {
  Value mask = b.sub(zero(), b.resize(condition, 64));
  for (Value &column : x.columns)
    column = b.bitAnd(column, mask);
  return x;
}

/// A long sum takes its columns a few at a time, each lot in a loop of its own, so that they stay
/// in registers. Whatever a loop computes of the other columns is dead code. A lot of
/// `kMostColumns` takes 48 of a GPU's registers. That is an estimate, which trades spills against
/// reading the terms again for each lot.
Number NumberBuilder::sum(const Number &start, Value count, int64_t most,
                          function_ref<Number(Value)> term) {
  constexpr size_t kMostColumns = 24;
  size_t total = digitsFor(start.width);
  size_t lot = llvm::divideCeil(total, llvm::divideCeil(total, kMostColumns));
  Values initial = carry(start).columns;
  Number result{{}, radix, true, start.width};
  Value rest = zero();
  for (size_t first = 0; first < total; first += lot) {
    Values columns(ArrayRef(initial).slice(first, std::min(lot, total - first)));
    columns.front() = b.add(columns.front(), rest);
    ValueRange sums = b.loop(count, 1, columns, [&](Value index, ValueRange carried) {
      Number next = term(index);
      if (next.columnBits + llvm::Log2_64_Ceil(most) > kColumnBits)
        next = carry(next);
      Values totals(carried);
      for (size_t i = 0; i < totals.size() && first + i < next.columns.size(); ++i)
        totals[i] = b.add(next.columns[first + i], totals[i]);
      return totals;
    });
    rest = zero();
    for (Value column : sums) {
      rest = b.add(column, rest);
      result.columns.push_back(b.bitAnd(rest, maskOf(radix)));
      rest = shiftSigned(rest, radix);
    }
  }
  result.columns.back() = lastDigit(result.columns.back(), start.width);
  return result;
}

} // namespace ringsmith::wide
