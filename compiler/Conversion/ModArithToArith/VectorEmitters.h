// The machines for a CPU's vectors, whose lanes have no product of 128 bits. They still emit the
// code of one thread. Each hides the members of WordEmitter that it must do differently.
#ifndef RINGSMITH_COMPILER_CONVERSION_MODARITHTOARITH_VECTOREMITTERS_H
#define RINGSMITH_COMPILER_CONVERSION_MODARITHTOARITH_VECTOREMITTERS_H

#include "compiler/Support/Emitter.h"
#include "compiler/Target/Device.h"
#include "dialects/Thread/Thread.h"

namespace ringsmith {

/// What the two share: a wide number is two words, and a half lies in the low bits of a word.
class PairEmitter : public WordEmitter {
public:
  struct Wide {
    Word low, high;
  };

  using WordEmitter::WordEmitter;

  static Word low(Wide z) { return z.low; }
  static Word high(Wide z) { return z.high; }
  static Wide join(Word low, Word high) { return {low, high}; }

  Half highHalf(Word x) { return b.shiftRight(x, width / 2); }
  Word multiplyHalves(Half x, Half y) { return addHalves(constant(0), x, y); }
  Word addHalves(Word sum, Half x, Half y) {
    return thread::MultiplyAddOp::create(b, sum, x, y, 32);
  }
  Word addHalvesHigh(Word sum, Half x, Half y) { return add(sum, highHalf(multiplyHalves(x, y))); }

protected:
  Word keep(Word x, unsigned bits) { return b.bitAnd(x, llvm::maskTrailingOnes<uint64_t>(bits)); }
  Word addPart(Word sum, Word x, Word y, bool high) {
    return thread::MultiplyAddOp::create(b, sum, x, y, modarith::kIfmaWidth, high);
  }
};

/// u64, from products of 32 bits.
class HalvesEmitter : public PairEmitter {
public:
  HalvesEmitter(IntegerBuilder &builder, ModulusConstants &modulus, const Device &device)
      : PairEmitter(builder, modulus, 64), hasWholeWords(device.vectorBytes == 64),
        hasIfma(device.hasIfma) {}

  bool hasWideMin() const { return hasWholeWords; }
  /// A product ignores the high half.
  static Half lowHalf(Word x) { return x; }

  Word mul(Word x, Word y) {
    if (hasWholeWords)
      return b.mul(x, y);
    Word middle = addHalves(multiplyHalves(x, highHalf(y)), highHalf(x), y);
    return addHalves(b.shiftLeft(middle, 32), x, y);
  }
  Word addProduct(Word sum, Word x, Word y) { return add(sum, mul(x, y)); }

  /// IFMA drops 52 bits of a product, and adds. The shift also pushes y's high half out of its way.
  Word addHalvesHigh(Word sum, Half x, Half y) {
    if (!hasIfma)
      return PairEmitter::addHalvesHigh(sum, x, y);
    return addPart(sum, keep(x, 32), b.shiftLeft(y, modarith::kIfmaWidth - 32), /*high=*/true);
  }

  Wide multiplyWide(Word x, Word y) {
    Word bottom = multiplyHalves(x, y);
    Word first = addHalves(highHalf(bottom), highHalf(x), y);
    Word second = addHalves(keep(first, 32), x, highHalf(y));
    return {b.bitOr(b.shiftLeft(second, 32), keep(bottom, 32)),
            addHalves(add(highHalf(first), highHalf(second)), highHalf(x), highHalf(y))};
  }

  Wide addWide(Wide x, Wide y) {
    Word sum = add(x.low, y.low);
    return {sum, add(add(x.high, y.high), b.resize(less(sum, y.low), 64))};
  }

  Wide addWideProduct(Wide sum, Word x, Word y) { return addWide(multiplyWide(x, y), sum); }

  /// Split at half of `bits`, the products leave room to add many of them without a carry.
  Wide sumOfProducts(mlir::ValueRange lhs, mlir::ValueRange rhs, unsigned bits) {
    unsigned split = llvm::divideCeil(bits, 2);
    size_t room = split < 31 ? (size_t(1) << (63 - 2 * split)) - 1 : 1;
    size_t count = std::min(room, lhs.size());
    Wide sum = count == 1 ? multiplyWide(lhs[0], rhs[0])
                          : sumInColumns(lhs.take_front(count), rhs.take_front(count), split);
    if (count == lhs.size())
      return sum;
    return addWide(sum, sumOfProducts(lhs.drop_front(count), rhs.drop_front(count), bits));
  }

private:
  Wide sumInColumns(mlir::ValueRange lhs, mlir::ValueRange rhs, unsigned split) {
    std::array<Word, 3> columns = {constant(0), constant(0), constant(0)};
    for (auto [x, y] : llvm::zip(lhs, rhs)) {
      std::array<Half, 2> left = {keep(x, split), b.shiftRight(x, split)};
      std::array<Half, 2> right = {keep(y, split), b.shiftRight(y, split)};
      for (unsigned i : {0, 1})
        for (unsigned j : {0, 1})
          columns[i + j] = addHalves(columns[i + j], left[i], right[j]);
    }
    Word middle = add(columns[1], b.shiftRight(columns[0], split));
    Word top = add(columns[2], b.shiftRight(middle, split));
    Word bottom = b.bitOr(keep(columns[0], split), b.shiftLeft(keep(middle, split), split));
    return {b.bitOr(bottom, b.shiftLeft(top, 2 * split)), b.shiftRight(top, 64 - 2 * split)};
  }

  /// AVX-512 has the minimum and the low product of whole words.
  bool hasWholeWords;
  bool hasIfma;
};

/// u52. Sums and differences wrap at 2^64, not 2^52, which no formula can tell: the only one that
/// wraps is the difference in a correction, and that is then the larger either way.
class IfmaEmitter : public PairEmitter {
public:
  IfmaEmitter(IntegerBuilder &builder, ModulusConstants &modulus)
      : PairEmitter(builder, modulus, modarith::kIfmaWidth) {}

  Half lowHalf(Word x) { return keep(x, width / 2); }
  Word shiftLeft(Word x, Word y) { return keep(b.shiftLeft(x, y), width); }

  Word mul(Word x, Word y) { return addPart(constant(0), x, y, /*high=*/false); }
  Word addProduct(Word sum, Word x, Word y) {
    return keep(addPart(sum, x, y, /*high=*/false), width);
  }

  Wide multiplyWide(Word x, Word y) {
    return {mul(x, y), addPart(constant(0), x, y, /*high=*/true)};
  }
  Wide addWide(Wide x, Wide y) { return carry({add(x.low, y.low), add(x.high, y.high)}); }

  Wide addWideProduct(Wide sum, Word x, Word y) { return addWide(multiplyWide(x, y), sum); }

  Wide sumOfProducts(mlir::ValueRange lhs, mlir::ValueRange rhs, unsigned /*bits*/) {
    Wide sum = multiplyWide(lhs[0], rhs[0]);
    for (auto [x, y] : llvm::zip(lhs.drop_front(), rhs.drop_front()))
      sum = {addPart(sum.low, x, y, /*high=*/false), addPart(sum.high, x, y, /*high=*/true)};
    return lhs.size() == 1 ? sum : carry(sum);
  }

private:
  Wide carry(Wide z) { return {keep(z.low, width), add(z.high, b.shiftRight(z.low, width))}; }
};

} // namespace ringsmith

#endif
