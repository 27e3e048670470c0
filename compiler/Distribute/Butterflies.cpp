#include "compiler/Distribute/Butterflies.h"
#include "dialects/Support/NumberTheory.h"

#include <map>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// The twiddles of one stage, each read when its first butterfly asks for it.
class StageTwiddles {
public:
  StageTwiddles(const Thread &thread, Twiddles &twiddles, LayoutAttr layout, unsigned bit,
                bool inverse)
      : thread(thread), twiddles(twiddles), rules(thread.residues.rules()), layout(layout),
        inverse(inverse), mirrored(inverse && !thread.basis.getCyclic()),
        weights(thread.basis.getLogN(), 0) {
    // One access brings twiddles that differ in register bits; the lanes' bits come next.
    SmallVector<int64_t> registers;
    SmallVector<int64_t> others;
    for (int64_t above = bit + 1; above < thread.basis.getLogN(); ++above)
      (llvm::is_contained(layout.getRegisters(), above) ? registers : others).push_back(above);
    size_t vectorBits =
        std::min<size_t>(registers.size(), llvm::Log2_32(kVectorBytes / twiddleBytes(rules)));
    perAccess = thread.settings.device.isGpu() ? 1 << vectorBits : 1;
    sameInAllThreads = others.empty();

    segment = {bit, registers, inverse && !mirrored};
    segment.order.insert(segment.order.begin() + vectorBits, others.begin(), others.end());
    for (auto [position, above] : llvm::enumerate(segment.order))
      weights[above] = int64_t(1) << position;
  }

  /// Whether `multiply` uses the negative of the twiddle.
  bool isNegated() const { return mirrored; }

  /// x times the twiddle of the butterfly at register `r`.
  Value multiply(Value x, unsigned r) {
    if (std::optional<uint64_t> exponent = knownExponent(r)) {
      if (*exponent == 0)
        return x;
      if (std::optional<unsigned> amount = shiftFor(*exponent))
        return thread.residues.make<modarith::ShiftOp>(x, *amount);
    }
    int64_t position = Thread::weighRegister(layout, r, weights);
    if (mirrored)
      position = segment.size() - 1 - position;
    Registers &words = loaded[position / perAccess];
    if (words.empty()) {
      int64_t offset = twiddles.offsetOf(segment, thread.variant.arithmetic) +
                       position / perAccess * perAccess * twiddleBytes(rules);
      words =
          thread.readTable(address(), offset, perAccess * twiddleWords(rules), rules.wordBytes());
    }
    return thread.residues.times(
        x, ArrayRef(words).drop_front(position % perAccess * twiddleWords(rules)));
  }

private:
  Value address() {
    if (!base) {
      IntegerBuilder &b = thread.b;
      Value table = twiddles.emitTableAddress(thread);
      Value offset = b.resize(b.mul(thread.weigh(layout, weights), twiddleBytes(rules)), 64);
      base = mirrored ? b.sub(table, offset) : b.add(table, offset);
    }
    return base;
  }

  std::optional<uint64_t> knownExponent(unsigned r) const {
    if (!sameInAllThreads)
      return std::nullopt;
    uint64_t exponent = mirrored ? thread.basis.getN() : 0;
    int64_t index = layout.getRegisterIndex(r) | int64_t(1) << segment.bit;
    for (int64_t bit = segment.bit; bit < thread.basis.getLogN(); ++bit)
      exponent += (index >> bit & 1) * twiddleExponent(thread.basis, segment.bit, bit, inverse);
    return exponent % thread.basis.getOrder();
  }

  /// Modulo 2^64 - 2^32 + 1 the roots of order up to 64 are powers of two, since 2 has order 192.
  std::optional<unsigned> shiftFor(uint64_t exponent) const {
    SmallVector<uint64_t> roots;
    for (auto [q, root] : llvm::zip(thread.basis.getModuli(), thread.basis.getRoots()))
      if (q == kGoldilocks)
        roots.push_back(root);
    if (!rules.isGoldilocks() || !llvm::all_equal(roots))
      return std::nullopt;
    uint64_t twiddle = powMod(roots.front(), exponent, kGoldilocks);
    for (unsigned amount = 0; amount < 192; ++amount)
      if (powMod(2, amount, kGoldilocks) == twiddle)
        return amount;
    return std::nullopt;
  }

  const Thread &thread;
  Twiddles &twiddles;
  modarith::Arithmetic rules;
  LayoutAttr layout;
  bool inverse, mirrored, sameInAllThreads;
  int64_t perAccess;
  Segment segment;
  SmallVector<int64_t> weights;
  Value base;
  std::map<int64_t, Registers> loaded;
};

} // namespace

Registers readConstant(const Thread &thread, Value constants, unsigned first) {
  unsigned words = wordsPerLimbOf(constants.getType());
  Value address =
      thread.advance(thread.bindingWord(constants, 0, 64), thread.limb, words * kWordBytes);
  return thread.readTable(address, int64_t(first) * kWordBytes, std::min(words, 2U));
}

void emitStages(const Thread &thread, Twiddles &twiddles, StagesOp stages,
                MutableArrayRef<Registers> values) {
  LayoutAttr layout = layoutOf(stages.getResult(0));
  const Residues &residues = thread.residues;
  // The difference comes first: it has the higher bound, so any correction is made before the sum.
  auto sumAndDifference = [&](Value x, Value y, bool swapped = false) {
    Value difference = residues.make<modarith::SubOp>(swapped ? y : x, swapped ? x : y);
    return std::pair(residues.make<modarith::AddOp>(x, y), difference);
  };

  for (unsigned i = 0; i < stages.getHigh() - stages.getLow(); ++i) {
    unsigned bit = stages.getInverse() ? stages.getLow() + i : stages.getHigh() - 1 - i;
    unsigned distance =
        1U << (llvm::find(layout.getRegisters(), bit) - layout.getRegisters().begin());
    StageTwiddles twiddle(thread, twiddles, layout, bit, stages.getInverse());
    std::vector<std::pair<Registers, Registers>> factors;
    if (bit + 1 == stages.getHigh())
      for (Value constants : stages.getFactors())
        factors.emplace_back(readConstant(thread, constants), readConstant(thread, constants, 2));

    for (unsigned r = 0; r < layout.getRegisterCount(); ++r) {
      if (r & distance)
        continue;
      for (auto [index, words] : llvm::enumerate(values)) {
        Value &x = words[r];
        Value &y = words[r + distance];
        if (!stages.getInverse()) {
          std::tie(x, y) = sumAndDifference(x, twiddle.multiply(y, r));
        } else if (factors.empty()) {
          std::tie(x, y) = sumAndDifference(x, y, twiddle.isNegated());
          y = twiddle.multiply(y, r);
        } else {
          std::tie(x, y) = sumAndDifference(x, y);
          x = residues.times(x, factors[index].first);
          y = residues.times(y, factors[index].second);
        }
      }
    }
  }
}

} // namespace ringsmith
