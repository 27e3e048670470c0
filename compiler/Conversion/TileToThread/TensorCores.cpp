#include "compiler/Conversion/TileToThread/TensorCores.h"
#include "compiler/Arithmetic/Parameters.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;

namespace ringsmith {

using modarith::Arithmetic;

/// The products of bytes in one sum. The bias counts as two more.
static uint64_t productsOf(size_t steps) { return steps * kQuad * kWordBytes + 2; }

/// A sum is below 2^bits q.
static unsigned sumBitsOf(size_t steps) { return llvm::Log2_64_Ceil(productsOf(steps) * 255); }

unsigned byteStepsOf(size_t sources, unsigned sourceBytes) {
  return llvm::divideCeil(sources * sourceBytes, kQuad * kWordBytes);
}

uint64_t encodeForBytes(uint64_t constant, uint64_t q, const Arithmetic &rules, unsigned steps) {
  if (rules.isFloat())
    return constant;
  unsigned radixBits = rules.reducesByHalf(sumBitsOf(steps)) ? rules.width / 2 : rules.width;
  return encodeConstant(constant, q, rules.combiner(), radixBits).value;
}

void appendByteEntries(Words &words, ArrayRef<Words> targets, ArrayRef<uint64_t> moduli,
                       const Arithmetic &rules, unsigned sourceBytes) {
  constexpr size_t kBlockWords = kByteBlockBytes / kWordBytes;
  size_t start = words.size();
  size_t blocks = byteBlocksOf(rules);
  size_t steps = byteStepsOf(targets.front().size(), sourceBytes);
  words.resize(start + steps * blocks * kBlockWords, 0);
  for (auto [target, entries, q] : llvm::enumerate(targets, moduli)) {
    for (auto [source, entry] : llvm::enumerate(entries)) {
      uint64_t weight = encodeForBytes(entry, q, rules, steps);
      for (size_t in = source * sourceBytes; in < (source + 1) * sourceBytes;
           ++in, weight = mulMod(weight, 256, q)) {
        size_t word = in / kWordBytes;
        for (unsigned out = 0; out < rules.wordBytes(); ++out) {
          size_t r = out / 2;
          size_t block = word / kQuad * blocks + r / 2;
          size_t lane = (2 * target + out % 2) * kQuad + word % kQuad;
          words[start + block * kBlockWords + 2 * lane + r % 2] |= (weight >> 8 * out & 0xff)
                                                                   << in % kWordBytes * 8;
        }
      }
    }
  }
}

/// Reduces the number whose digits to the base 2^16 are `digits`. It is below 2^bits q.
static Value reduceDigits(IntegerBuilder &b, const Residues &residues, Registers digits,
                          unsigned bits) {
  Arithmetic rules = residues.rules();
  digits.resize(rules.wordBytes() / 2, b.number(0, 64));
  Value low = b.add(digits[0], b.mul(digits[1], 1U << 16));
  Value high = b.shiftRight(low, 32);
  bool inHalves = rules.isFloat() || rules.reducesByHalf(bits);
  if (inHalves && rules.wordBytes() < kWordBytes) {
    low = digits[0];
    high = digits[1];
  } else if (inHalves) {
    high = b.add(digits[2], b.mul(digits[3], 1U << 16));
  } else if (rules.wordBytes() == kWordBytes) {
    high = b.add(b.add(digits[2], b.mul(digits[3], 1U << 16)), high);
    low = b.bitOr(b.bitAnd(low, UINT32_MAX), b.shiftLeft(high, 32));
    high = b.shiftRight(high, 32);
  }
  unsigned width = 8 * rules.wordBytes();
  return residues.make<modarith::ReduceOp>(b.resize(low, width), b.resize(high, width), bits);
}

Registers ByteSums::emit(const Thread &thread, const Residues &residues) const {
  IntegerBuilder &b = thread.b;
  Arithmetic rules = residues.rules();
  unsigned matrices = llvm::divideCeil(std::bit_width(rules.maxModulus), 16);
  Value own = b.add(entries, b.resize(b.mul(b.bitAnd(thread.id, 31), kVectorBytes),
                                      entries.getType().getIntOrFloatBitWidth()));
  thread::Space space =
      entries.getType().isInteger(64) ? thread::Space::Table : thread::Space::Shared;
  SmallVector<Registers> right(steps);
  auto rightOf = [&](unsigned step, size_t matrix) {
    while (right[step].size() <= 2 * matrix)
      llvm::append_range(
          right[step],
          thread::ReadOp::create(b, SmallVector<Type>(4, b.getI32Type()), space, own,
                                 int64_t(step * byteBlocksOf(rules) + right[step].size() / 4) *
                                     kByteBlockBytes)
              .getWords());
    return ArrayRef(right[step]).slice(2 * matrix, 2);
  };
  SmallVector<Registers> start;
  for (unsigned matrix = 0; matrix < matrices; ++matrix) {
    Value zero = b.number(0);
    Value digit = bias ? b.bitAnd(b.resize(b.shiftRight(bias, 16 * matrix), 32), UINT16_MAX) : zero;
    start.push_back({digit, zero, digit, zero});
  }
  unsigned digitWidth = productsOf(steps) * 255 * 255 * 257 <= UINT32_MAX ? 32 : 64;

  // Two pairs at a time keep the tensor cores busy, and their sums in 32 registers.
  constexpr unsigned kPairs = 2;
  Registers result;
  for (unsigned first = 0; first < registers / 2; first += kPairs) {
    SmallVector<SmallVector<Registers>> sums(std::min(kPairs, registers / 2 - first), start);
    for (unsigned step = 0; step < steps; ++step) {
      for (auto [pair, ofPair] : llvm::enumerate(sums)) {
        Registers left = sources(step, first + pair);
        for (auto [matrix, sum] : llvm::enumerate(ofPair)) {
          Registers words = left;
          llvm::append_range(words, rightOf(step, matrix));
          words.append(sum);
          sum = Registers(thread::MmaOp::create(b, ValueRange(sum).getTypes(), words).getSums());
        }
      }
    }
    for (ArrayRef<Registers> ofPair : sums) {
      for (unsigned half : {0, 2}) {
        auto digitOf = [&](const Registers &sum) {
          return b.resize(b.add(b.resize(sum[half], digitWidth),
                                b.shiftLeft(b.resize(sum[half + 1], digitWidth), 8)),
                          64);
        };
        result.push_back(
            reduceDigits(b, residues, llvm::map_to_vector<16>(ofPair, digitOf), sumBitsOf(steps)));
      }
    }
  }
  return result;
}

} // namespace ringsmith
