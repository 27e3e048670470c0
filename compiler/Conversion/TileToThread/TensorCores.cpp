#include "compiler/Conversion/TileToThread/TensorCores.h"
#include "compiler/Arithmetic/Parameters.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;

namespace ringsmith {

using modarith::Arithmetic;

/// A sum is below 2^bits q. The bias counts as one more product.
static unsigned sumBitsOf(ByteSteps steps) {
  return llvm::Log2_64_Ceil((steps.products() + 1) * 255);
}

uint64_t encodeForBytes(uint64_t constant, uint64_t q, const Arithmetic &rules, ByteSteps steps) {
  if (rules.isFloat())
    return constant;
  unsigned radixBits = rules.reducesByHalf(sumBitsOf(steps)) ? rules.width / 2 : rules.width;
  return encodeConstant(constant, q, rules.combiner(), radixBits).value;
}

void appendByteEntries(Words &words, ArrayRef<Words> targets, ArrayRef<uint64_t> moduli,
                       const Arithmetic &rules, unsigned sourceBytes) {
  ByteSteps steps(llvm::divideCeil(targets.front().size() * sourceBytes, kWordBytes));
  SmallVector<SmallVector<UInt128>> weights(targets.size());
  for (auto [ofTarget, entries, q] : llvm::zip(weights, targets, moduli)) {
    for (uint64_t entry : entries) {
      uint64_t weight = encodeForBytes(entry, q, rules, steps);
      for (unsigned byte = 0; byte < sourceBytes; ++byte)
        ofTarget.push_back(std::exchange(weight, mulMod(weight, 256, q)));
    }
  }
  appendRightMatrices(words, steps, rules.wordBytes(), weights);
}

/// Reduces the number whose digits to the base 2^16 are `digits`, plus any bias. It is below 2^bits
/// q.
static Value reduceDigits(IntegerBuilder &b, const Residues &residues, Registers digits, Value bias,
                          unsigned bits) {
  Arithmetic rules = residues.rules();
  digits.resize(rules.wordBytes() / 2, b.number(0));
  for (Value &digit : digits)
    digit = b.resize(digit, 64);
  // As the first sum of the tensor cores, the bias would be copied for every product.
  if (bias)
    digits[0] = b.add(bias, digits[0]);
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

/// Calls `use` for each register in turn, with the digits of its sum to the base 2^16.
static void forEachSum(IntegerBuilder &b, const ByteSums &product, const Arithmetic &rules,
                       function_ref<void(Registers)> use) {
  ByteSteps steps = product.steps;
  unsigned matrices = llvm::divideCeil(std::bit_width(rules.maxModulus), 16);
  RightMatrices right(b, product.entries, steps, rules.wordBytes());
  unsigned digitWidth = steps.products() * 255 * 255 * 257 <= UINT32_MAX ? 32 : 64;
  auto digitsOf = [&](const PairSums &sums, unsigned coefficient) {
    Registers digits;
    for (unsigned byte = 0; byte < 2 * matrices; byte += 2)
      digits.push_back(b.add(b.resize(sums.at(coefficient, byte), digitWidth),
                             b.shiftLeft(b.resize(sums.at(coefficient, byte + 1), digitWidth), 8)));
    return digits;
  };

  // Two pairs at a time keep the tensor cores busy, and their sums in 32 registers.
  constexpr unsigned kPairs = 2;
  for (unsigned first = 0; first < product.registers / 2; first += kPairs) {
    SmallVector<PairSums> pairs(std::min(kPairs, product.registers / 2 - first),
                                PairSums(b, matrices));
    for (unsigned step = 0; step < steps.count; ++step)
      for (auto [pair, sums] : llvm::enumerate(pairs))
        sums.addStep(b, product.sources(step, first + pair), right, step);
    for (const PairSums &sums : pairs)
      for (unsigned coefficient : {0, 1})
        use(digitsOf(sums, coefficient));
  }
}

Registers ByteSums::emit(const Thread &thread, const Residues &residues) const {
  Registers result;
  forEachSum(thread.b, *this, residues.rules(), [&](Registers digits) {
    result.push_back(reduceDigits(thread.b, residues, std::move(digits), bias, sumBitsOf(steps)));
  });
  return result;
}

Value ByteSums::emitOwn(const Thread &thread, const Residues &residues) const {
  IntegerBuilder &b = thread.b;
  Registers own;
  unsigned r = 0;
  forEachSum(b, *this, residues.rules(), [&](Registers digits) {
    Value isOwn = b.equal(b.bitAnd(thread.id, kQuad - 1), r++);
    for (auto [digit, soFar] : llvm::zip(digits, own))
      digit = b.select(isOwn, digit, soFar);
    own = digits;
  });
  return reduceDigits(b, residues, own, bias, sumBitsOf(steps));
}

} // namespace ringsmith
