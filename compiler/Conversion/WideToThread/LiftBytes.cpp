// The sum in an inverse CRT, as an exact product of byte matrices.
//
// A quad of lanes shares the work on its four coefficients. Its four targets are the runs of 16
// bytes in a stretch of the sum. Shuffles then hand each lane its own coefficient.
#include "compiler/Conversion/TileToThread/Shuffles.h"
#include "compiler/Conversion/WideToThread/Lift.h"
#include "compiler/Support/ByteProducts.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

constexpr unsigned kTargetBytes = 16;
constexpr size_t kPiecesOfLane = kTargetBytes / 4;
constexpr size_t kStretchPieces = kQuad * kPiecesOfLane;

/// The steps are a loop, so none is short.
ByteSteps stepsFor(size_t limbs) { return ByteSteps(llvm::alignTo(limbs, kQuad)); }

/// The right matrices of each stretch. Byte i of a limb meets its factor times 256^i.
Words tableOf(ArrayRef<APInt> factors, size_t stretches) {
  Words table;
  for (size_t stretch = 0; stretch < stretches; ++stretch) {
    SmallVector<SmallVector<UInt128>> weights(kQuad);
    for (const APInt &factor : factors) {
      APInt weight = factor.zext(32 * kStretchPieces * stretches);
      for (unsigned byte = 0; byte < kWordBytes; ++byte, weight <<= 8) {
        for (auto [target, ofTarget] : llvm::enumerate(weights)) {
          size_t low = (stretch * kQuad + target) * kTargetBytes * 8;
          ofTarget.push_back(UInt128(weight.extractBitsAsZExtValue(64, low + 64)) << 64 |
                             weight.extractBitsAsZExtValue(64, low));
        }
      }
    }
    appendRightMatrices(table, stepsFor(factors.size()), kTargetBytes, weights);
  }
  return table;
}

class ByteMultiplier {
public:
  ByteMultiplier(IntegerBuilder &builder, const Lift &lift)
      : b(builder), lift(lift), steps(stepsFor(lift.moduli.size())) {}

  /// For each lane of the quad, its pieces of the thread's coefficient and then their overflow.
  SmallVector<Values> emitStretch(Value table, size_t stretch) {
    Value entries = b.add(table, stretch * steps.matrixBytes(kTargetBytes));
    Values zeros = PairSums(b, kTargetBytes / 2).words;
    size_t pairWords = zeros.size();
    zeros.resize(2 * pairWords, zeros.front());
    ValueRange sums = b.loop(b.number(steps.count), 1, zeros, [&](Value step, ValueRange carried) {
      return emitStep(
          entries, step,
          {PairSums(carried.take_front(pairWords)), PairSums(carried.take_back(pairWords))});
    });

    // The two lowest register bits number the coefficients, and trade places with the quad's.
    Values words((kPiecesOfLane + 1) * kQuad);
    for (unsigned r = 0; r < kQuad; ++r)
      for (auto [i, piece] :
           llvm::enumerate(piecesOf(PairSums(sums.slice(r / 2 * pairWords, pairWords)), r % 2)))
        words[i * kQuad + r] = piece;
    for (unsigned bit : {0, 1})
      swapWithLaneBit(b, words, bit, bit);
    SmallVector<Values> pieces(kQuad);
    for (auto [index, word] : llvm::enumerate(words))
      pieces[index % kQuad].push_back(word);
    return pieces;
  }

private:
  Values emitStep(Value entries, Value step, std::array<PairSums, 2> pairs) {
    ByteSteps one(kQuad);
    RightMatrices right(b, b.add(entries, b.resize(b.mul(step, one.matrixBytes(kTargetBytes)), 64)),
                        one, kTargetBytes);
    // Beyond the last limb the factors are zero, so reading the last limb again does no harm.
    Value lane = b.bitAnd(thread::ThreadIdOp::create(b), kQuad - 1);
    Value address =
        lift.limbs.step(lift.quad, b.min(b.add(b.mul(step, kQuad), lane), lift.moduli.size() - 1));
    Values next;
    for (auto [pair, sums] : llvm::enumerate(pairs)) {
      ValueRange halves =
          thread::ReadOp::create(b, SmallVector<Type>(4, b.getI32Type()), thread::Space::Global,
                                 address, int64_t(pair) * 2 * kWordBytes)
              .getWords();
      sums.addStep(b, {halves[0], halves[2], halves[1], halves[3]}, right, 0);
      next.append(sums.words);
    }
    return next;
  }

  Values piecesOf(const PairSums &sums, unsigned coefficient) {
    Values pieces;
    Value rest = b.number(0, 64);
    for (size_t byte = 0; byte < kTargetBytes; ++byte) {
      rest = b.add(b.mul(b.resize(sums.at(coefficient, byte), 64), 1U << 8 * (byte % 4)), rest);
      if (byte % 4 == 3) {
        pieces.push_back(b.resize(rest, 32));
        rest = b.shiftRight(rest, 32);
      }
    }
    pieces.push_back(b.resize(rest, 32));
    return pieces;
  }

  IntegerBuilder &b;
  const Lift &lift;
  ByteSteps steps;
};

} // namespace

Values multiplyBytes(IntegerBuilder &b, Bindings &bindings, const Lift &lift,
                     ArrayRef<APInt> factors, Value times, const APInt &extra) {
  size_t count = extra.getBitWidth() / 32;
  size_t stretches = llvm::divideCeil(count, kStretchPieces);
  Value table = bindings.ofTable(tableOf(factors, stretches));
  ByteMultiplier multiplier(b, lift);
  times = b.resize(b.resize(times, 32), 64);
  Values result;
  Value rest = b.number(0, 64);
  for (size_t stretch = 0; stretch < stretches; ++stretch) {
    for (const Values &pieces : multiplier.emitStretch(table, stretch)) {
      for (size_t i = 0; i < kPiecesOfLane && result.size() < count; ++i) {
        rest = b.add(b.mul(times, extra.extractBitsAsZExtValue(32, 32 * result.size())), rest);
        rest = b.add(b.resize(pieces[i], 64), rest);
        result.push_back(b.bitAnd(rest, UINT32_MAX));
        rest = b.shiftRight(rest, 32);
      }
      rest = b.add(b.resize(pieces.back(), 64), rest);
    }
  }
  return result;
}

} // namespace ringsmith::wide
