// With limbs y_i, the integer is  sum of y_i Q/q_i - k Q,  where k is the nearest integer to the
// sum of y_i / q_i. That sum is within 1/4 of k, so a few leading bits of each term decide it.
#include "compiler/Conversion/WideToThread/Lift.h"
#include "compiler/Conversion/TileToThread/Record.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

/// y_i / q_i is estimated as a product of this many leading bits of y_i and of 1 / q_i. For primes
/// of one width that is off by less than 2^-22. With 2^10 limbs, the error of the sum stays far
/// below the 1/4 that is allowed, and the sum below 2^58.
constexpr unsigned kEstimateBits = 24;
/// An inverse CRT of up to this many products of digits is unrolled, with its constants in the
/// code. It is an estimate, which trades the size of the code against a loop's reads from tables.
constexpr size_t kUnrolled = 400;

class Lifter {
public:
  Lifter(IntegerBuilder &builder, NumberBuilder &numbers, const Lift &lift)
      : b(builder), numbers(numbers), lift(lift), moduli(lift.moduli), width(lift.width),
        limbWidth{int64_t(std::bit_width(*llvm::max_element(moduli))), false},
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
      words.push_back(lift.limbs.read(lift.coefficient, int64_t(i)));
      estimate = b.add(estimateOf(words.back(), b.number(reciprocalOf(q), 64)), estimate);
    }
    Number total = correction(estimate);
    for (auto [word, q] : llvm::zip(words, moduli))
      total = numbers.add(total, term(word, constant(product.udiv(q))), width);
    return total;
  }

  Number looped(Bindings &bindings) {
    size_t digits = numbers.digitsFor(width);
    size_t rowLength = llvm::alignTo(digits, kVector);
    Value table = bindings.ofTable(tableOf(rowLength));
    Number start = correction(loopedEstimate(bindings));
    return numbers.sum(start, b.number(moduli.size()), int64_t(moduli.size()), [&](Value i) {
      Value word = lift.limbs.read(lift.coefficient, i);
      Value row = b.add(table, b.resize(b.mul(i, rowLength * kEntryBytes), 64));
      Values cofactor;
      while (cofactor.size() < digits) {
        auto read =
            thread::ReadOp::create(b, SmallVector<Type>(kVector, b.getI32Type()),
                                   thread::Space::Table, row, cofactor.size() * kEntryBytes);
        for (Value entry : read.getWords())
          cofactor.push_back(b.resize(entry, 64));
      }
      cofactor.resize(digits);
      return term(word, numbers.fromDigits(cofactor));
    });
  }

  Number onTensorCores(Bindings &bindings) {
    unsigned bits = llvm::alignTo(width.bits(), 32);
    auto cofactors =
        llvm::map_to_vector(moduli, [&](uint64_t q) { return product.udiv(q).zextOrTrunc(bits); });
    Value k = b.shiftRight(loopedEstimate(bindings), 2 * kEstimateBits);
    Values pieces = multiplyBytes(b, bindings, lift, cofactors, k, -product.zextOrTrunc(bits));
    return numbers.regroup(pieces, 32, false, 0, width);
  }

private:
  static constexpr size_t kVector = 4;
  static constexpr size_t kEntryBytes = 4;

  /// Row i has the digits of Q/q_i, in 32 bits each.
  Words tableOf(size_t rowLength) const {
    unsigned radix = numbers.getRadix();
    Words table;
    for (uint64_t q : moduli) {
      APInt cofactor = product.udiv(q).zextOrTrunc(rowLength * radix);
      for (size_t column = 0; column < rowLength; column += 2)
        table.push_back(cofactor.extractBitsAsZExtValue(radix, column * radix) |
                        cofactor.extractBitsAsZExtValue(radix, (column + 1) * radix) << 32);
    }
    return table;
  }

  /// The estimate of the sum of y_i / q_i, by a loop. Each turn takes `kAtOnce` limbs, so that
  /// their reads overlap. That number is an estimate, which trades registers against waiting for
  /// memory.
  Value loopedEstimate(Bindings &bindings) {
    constexpr size_t kAtOnce = 8;
    Words reciprocals = llvm::map_to_vector<6>(moduli, [&](uint64_t q) { return reciprocalOf(q); });
    reciprocals.resize(llvm::alignTo(moduli.size(), kAtOnce), 0);
    Value table = bindings.ofTable(reciprocals);
    auto turn = [&](Value first, ValueRange carried) {
      Value sum = carried.front();
      Value row = b.add(table, b.resize(b.mul(first, kWordBytes), 64));
      for (size_t i = 0; i < kAtOnce; ++i) {
        Value word = lift.limbs.read(lift.coefficient, b.min(b.add(first, i), moduli.size() - 1));
        auto read =
            thread::ReadOp::create(b, b.getI32Type(), thread::Space::Table, row, i * kWordBytes);
        sum = b.add(estimateOf(word, b.resize(read.getResult(0), 64)), sum);
      }
      return Values{sum};
    };
    return b.loop(b.number(moduli.size()), kAtOnce, half(), turn).front();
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
  const Lift &lift;
  ArrayRef<uint64_t> moduli;
  Width width, limbWidth;
  APInt product;
};

} // namespace

Number emitLift(IntegerBuilder &b, NumberBuilder &numbers, Bindings &bindings, const Lift &lift) {
  Lifter lifter(b, numbers, lift);
  // The terms are right only modulo the width, so the sum must not stay in columns.
  if (lifter.isSmall())
    return numbers.carry(lifter.unrolled());
  return lift.quad ? lifter.onTensorCores(bindings) : lifter.looped(bindings);
}

} // namespace ringsmith::wide
