// With limbs y_i, the integer is  sum of y_i Q/q_i - k Q,  where k is the nearest integer to the
// sum of y_i / q_i. That sum is within 1/4 of k, so a few leading bits of each term decide it.
#include "compiler/Wide/Lift.h"
#include "compiler/Distribute/Record.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

/// Of both factors of an estimate of y_i / q_i. With 2^10 limbs the error stays below 2^-10.
constexpr unsigned kEstimateBits = 24;
/// Up to this many products of digits have their constants in the code.
constexpr size_t kUnrolled = 400;

class Lifter {
public:
  Lifter(IntegerBuilder &builder, NumberBuilder &numbers, ArrayRef<uint64_t> moduli,
         const Memory &limbs, Value coefficient, Width width)
      : b(builder), numbers(numbers), moduli(moduli), limbs(limbs), coefficient(coefficient),
        width(width), limbWidth{int64_t(std::bit_width(*llvm::max_element(moduli))), false},
        product(64 * (moduli.size() + 2), 1) {
    for (uint64_t q : moduli)
      product *= q;
  }

  bool isSmall() const {
    return moduli.size() * numbers.digitsFor(limbWidth) * numbers.digitsFor(width) <= kUnrolled;
  }

  Number unrolled() {
    Values words;
    Value estimate = half();
    for (auto [i, q] : llvm::enumerate(moduli)) {
      words.push_back(limbs.read(coefficient, int64_t(i)));
      estimate = b.add(estimateOf(words.back(), b.number(reciprocalOf(q), 64)), estimate);
    }
    Number total = correction(estimate);
    for (auto [word, q] : llvm::zip(words, moduli))
      total = numbers.add(total, term(word, constant(product.udiv(q))), width);
    return total;
  }

  /// A row of the table has the digits of Q/q_i and then the reciprocal, in 32 bits each.
  Number looped(Bindings &bindings) {
    size_t digits = numbers.digitsFor(width);
    size_t rowBytes = llvm::alignTo(digits + 1, kVector) * kEntryBytes;
    Value table = bindings.ofTable(tableOf(digits, rowBytes / kEntryBytes));
    auto entries = [&](Value i) {
      Value row = b.add(table, b.resize(b.mul(i, rowBytes), 64));
      Values all;
      while (all.size() <= digits) {
        auto read = tile::ReadOp::create(b, SmallVector<Type>(kVector, b.getI32Type()),
                                         tile::Space::Table, row, all.size() * kEntryBytes);
        for (Value entry : read.getWords())
          all.push_back(b.resize(entry, 64));
      }
      return all;
    };

    Value count = b.number(moduli.size());
    Value estimate = b.loop(count, 1, half(), [&](Value i, ValueRange sum) {
                        Value word = limbs.read(coefficient, i);
                        return Values{b.add(estimateOf(word, entries(i)[digits]), sum.front())};
                      }).front();
    return numbers.sum(correction(estimate), count, int64_t(moduli.size()), [&](Value i) {
      Value word = limbs.read(coefficient, i);
      return term(word, numbers.fromDigits(Values(ArrayRef(entries(i)).take_front(digits))));
    });
  }

private:
  static constexpr size_t kVector = 4;
  static constexpr size_t kEntryBytes = 4;

  Words tableOf(size_t digits, size_t rowLength) const {
    Words table(moduli.size() * rowLength / 2, 0);
    for (auto [i, q] : llvm::enumerate(moduli)) {
      APInt cofactor = product.udiv(q).zextOrTrunc(digits * numbers.getRadix());
      for (size_t column = 0; column <= digits; ++column) {
        uint64_t entry =
            column == digits
                ? reciprocalOf(q)
                : cofactor.extractBitsAsZExtValue(numbers.getRadix(), column * numbers.getRadix());
        table[(i * rowLength + column) / 2] |= entry << 32 * (column % 2);
      }
    }
    return table;
  }

  Value half() { return b.number(uint64_t(1) << (2 * kEstimateBits - 1), 64); }

  uint64_t reciprocalOf(uint64_t q) const {
    return uint64_t(std::ldexp(1, int(limbWidth.magnitude + kEstimateBits)) / double(q));
  }

  Value estimateOf(Value word, Value reciprocal) {
    Value top = b.shiftRight(word, limbWidth.magnitude - kEstimateBits);
    return b.mul(b.resize(b.resize(top, 32), 64), reciprocal);
  }

  Number constant(const APInt &number) {
    return numbers.constant({number.getRawData(), number.getActiveWords()},
                            {std::min<int64_t>(number.getActiveBits(), width.bits()), false});
  }

  Number correction(Value estimate) {
    Value k = b.shiftRight(estimate, 2 * kEstimateBits);
    return numbers.scale(constant(product), b.sub(b.number(0, 64), k),
                         std::bit_width(moduli.size()), width);
  }

  Number term(Value word, const Number &cofactor) {
    return numbers.multiply(numbers.regroup(word, 64, false, 0, limbWidth), cofactor, width);
  }

  IntegerBuilder &b;
  NumberBuilder &numbers;
  ArrayRef<uint64_t> moduli;
  const Memory &limbs;
  Value coefficient;
  Width width, limbWidth;
  APInt product;
};

} // namespace

Number emitLift(IntegerBuilder &b, NumberBuilder &numbers, Bindings &bindings,
                ArrayRef<uint64_t> moduli, const Memory &limbs, Value coefficient, Width width) {
  Lifter lifter(b, numbers, moduli, limbs, coefficient, width);
  // The terms are right only modulo the width, so the sum must not stay in columns.
  return lifter.isSmall() ? numbers.carry(lifter.unrolled()) : lifter.looped(bindings);
}

} // namespace ringsmith::wide
