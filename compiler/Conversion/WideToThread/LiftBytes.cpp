// The sum in an inverse CRT, as an exact product of byte matrices.
//
// A row of the left matrix is the bytes of one coefficient's limbs, and column c of the right one
// has the bytes of the factors that meet them at byte c of the sum. A quad of lanes shares the work
// on its four coefficients: lane t supplies limbs 4s + t, and receives bytes 16t to 16t + 15 of
// each 64. Shuffles then hand each lane its own coefficient.
#include "compiler/Conversion/TileToThread/TensorCores.h"
#include "compiler/Conversion/WideToThread/Lift.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

constexpr unsigned kLanes = 32;
/// The sum is computed in stretches of 64 bytes, 16 for each lane of a quad. A right matrix gives a
/// lane two bytes, so a stretch takes this many matrices.
constexpr size_t kMatrices = 8;
constexpr size_t kPiecesOfLane = kMatrices / 2;
constexpr size_t kStretchPieces = kQuad * kPiecesOfLane;
/// The words of the table for one step of four limbs: one for each lane and matrix. A lane reads
/// its words of two matrices at once.
constexpr size_t kStepWords = kMatrices * kLanes;

/// The table of the right-hand matrices, ordered by stretch and then by step of four limbs.
Words tableOf(ArrayRef<APInt> factors, size_t stretches) {
  size_t steps = llvm::divideCeil(factors.size(), kQuad);
  Words table(stretches * steps * kStepWords, 0);
  for (auto [limb, factor] : llvm::enumerate(factors)) {
    // Byte i of a limb meets byte c - i of its factor, so a word has the 8 bytes up to c, reversed.
    APInt padded = factor.zext(32 * kStretchPieces * stretches + 56).shl(56);
    for (size_t c = 0; c < 4 * kStretchPieces * stretches; ++c) {
      size_t matrix = c % (2 * kMatrices) / 2;
      size_t column = c / (2 * kMatrices) % kQuad * 2 + c % 2;
      size_t step = c / (4 * kStretchPieces) * steps + limb / kQuad;
      size_t lane = column * kQuad + limb % kQuad;
      table[step * kStepWords + (matrix / 2 * kLanes + lane) * 2 + matrix % 2] =
          llvm::byteswap(padded.extractBitsAsZExtValue(64, 8 * c));
    }
  }
  return table;
}

class ByteMultiplier {
public:
  ByteMultiplier(IntegerBuilder &builder, const Lift &lift)
      : b(builder), lift(lift), lane(b.bitAnd(thread::ThreadIdOp::create(b), kLanes - 1)),
        steps(llvm::divideCeil(lift.moduli.size(), kQuad)) {}

  /// For each lane of the quad, its pieces of the thread's coefficient and then their overflow.
  SmallVector<Values> emitStretch(Value table, size_t stretch) {
    Value entries = b.add(table, b.resize(b.mul(lane, 2 * kWordBytes), 64));
    entries = b.add(entries, stretch * steps * kStepWords * kWordBytes);
    Values zeros(kMatrices * kQuad * 2, b.number(0));
    ValueRange sums = b.loop(b.number(steps), 1, zeros, [&](Value step, ValueRange carried) {
      return emitStep(b.add(entries, b.resize(b.mul(step, kStepWords * kWordBytes), 64)), step,
                      carried);
    });
    SmallVector<Values> pieces;
    for (unsigned coefficient = 0; coefficient < kQuad; ++coefficient)
      pieces.push_back(piecesOf(sums, coefficient));
    transpose(pieces);
    return pieces;
  }

private:
  /// Sum 8m + 2r + i is the lane's byte 2m + i of the quad's coefficient r.
  Values emitStep(Value entries, Value step, ValueRange sums) {
    // Beyond the last limb the factors are zero, so reading the last limb again does no harm.
    Value limb =
        b.min(b.add(b.mul(step, kQuad), b.bitAnd(lane, kQuad - 1)), lift.moduli.size() - 1);
    Value address = lift.limbs.step(lift.quad, limb);
    std::array<Values, 2> left = {read(thread::Space::Global, address, 0),
                                  read(thread::Space::Global, address, 2 * kWordBytes)};
    Values next;
    for (size_t pair = 0; pair < kMatrices / 2; ++pair) {
      Values right = read(thread::Space::Table, entries, pair * kLanes * 2 * kWordBytes);
      for (size_t m : {0, 1}) {
        for (const Values &rows : left) {
          Values words = {rows[0], rows[2], rows[1], rows[3], right[2 * m], right[2 * m + 1]};
          llvm::append_range(words, sums.slice(next.size(), 4));
          llvm::append_range(
              next, thread::MmaOp::create(b, sums.take_front(4).getTypes(), words).getSums());
        }
      }
    }
    return next;
  }

  Values read(thread::Space space, Value address, size_t offset) {
    return thread::ReadOp::create(b, SmallVector<Type>(4, b.getI32Type()), space, address, offset)
        .getWords();
  }

  Values piecesOf(ValueRange sums, size_t coefficient) {
    Values pieces;
    Value rest = b.number(0, 64);
    for (size_t byte = 0; byte < 2 * kMatrices; ++byte) {
      Value sum = sums[byte / 2 * 2 * kQuad + 2 * coefficient + byte % 2];
      rest = b.add(b.mul(b.resize(sum, 64), 1U << 8 * (byte % 4)), rest);
      if (byte % 4 == 3) {
        pieces.push_back(b.resize(rest, 32));
        rest = b.shiftRight(rest, 32);
      }
    }
    pieces.push_back(b.resize(rest, 32));
    return pieces;
  }

  /// Transposes within a quad: entry r of lane t becomes entry t of lane r, one bit of r and t at a
  /// time.
  void transpose(MutableArrayRef<Values> entries) {
    for (unsigned bit : {1, 2}) {
      Value isLow = b.equal(b.bitAnd(lane, bit), 0);
      Value partner = arith::XOrIOp::create(b, lane, b.number(bit));
      for (unsigned r : {0U, 3 - bit}) {
        Values sent;
        for (auto [low, high] : llvm::zip(entries[r], entries[r + bit]))
          sent.push_back(b.select(isLow, high, low));
        auto shuffle = thread::ShuffleOp::create(b, ValueRange(sent).getTypes(), partner, sent);
        for (auto [low, high, received] :
             llvm::zip(entries[r], entries[r + bit], shuffle.getReceived())) {
          low = b.select(isLow, low, received);
          high = b.select(isLow, received, high);
        }
      }
    }
  }

  IntegerBuilder &b;
  const Lift &lift;
  Value lane;
  size_t steps;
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
