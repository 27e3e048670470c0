#include "compiler/Conversion/TileToThread/Butterflies.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

Registers readConstant(const Thread &thread, Value constants, unsigned first) {
  unsigned words = wordsPerLimbOf(constants.getType());
  Value address =
      thread.advance(thread.bindingWord(constants, 0, 64), thread.limb, words * kWordBytes);
  return thread.readTable(address, int64_t(first) * kWordBytes, std::min(words, 2U));
}

void emitStages(const Thread &thread, TwiddleReader &twiddles, StagesOp stages,
                MutableArrayRef<Registers> values) {
  LayoutAttr layout = layoutOf(stages.getResult(0));
  const Residues &residues = thread.residues;
  // The difference comes first: it has the higher bound, so any correction is made before the sum.
  auto sumAndDifference = [&](Value x, Value y, bool swapped = false) {
    Value difference = residues.make<modarith::SubOp>(swapped ? y : x, swapped ? x : y);
    return std::pair(residues.make<modarith::AddOp>(x, y), difference);
  };

  for (unsigned i = 0; i < stages.getStageCount(); ++i) {
    unsigned bit = stages.getHigh() - (stages.getInverse() ? stages.getStageCount() - i : i + 1);
    unsigned distance =
        1U << (llvm::find(layout.getRegisters(), bit) - layout.getRegisters().begin());
    StageTwiddles twiddle(twiddles, layout, bit, stages.getInverse(),
                          stages.getTwiddles() ? stages.getTwiddles().getDefiningOp<TwiddlesOp>()
                                               : TwiddlesOp());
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

/// (x0 + x1 X)(y0 + y1 X) modulo X^2 - w, or X^2 + w where bit 1 of the index is set, for the
/// twiddle w of that bit's stage. Karatsuba's identity saves one of the four products.
Registers emitPairProduct(const Thread &thread, TwiddleReader &twiddles, MulOp product,
                          const Registers &x, const Registers &y) {
  const Residues &residues = thread.residues;
  auto add = [&](Value u, Value v) { return residues.make<modarith::AddOp>(u, v); };
  auto sub = [&](Value u, Value v) { return residues.make<modarith::SubOp>(u, v); };
  auto mul = [&](Value u, Value v) {
    return residues.make<modarith::DotOp>(ValueRange(u), ValueRange(v), product.getDivided());
  };
  LayoutAttr layout = layoutOf(product);
  StageTwiddles twiddle(twiddles, layout, /*bit=*/1, /*inverse=*/false);
  SmallVector<int64_t> bitOne(thread.basis.getLogN(), 0);
  bitOne[1] = 1;

  Registers result;
  for (unsigned r = 0; r < x.size(); r += 2) {
    Value low = mul(x[r], y[r]);
    Value high = mul(x[r + 1], y[r + 1]);
    Value xSum = add(x[r], x[r + 1]);
    Value middle = mul(xSum, add(y[r], y[r + 1]));
    Value wrapped = twiddle.multiply(high, r);
    if (llvm::is_contained(layout.getRegisters(), 1)) {
      result.push_back(Thread::weighRegister(layout, r, bitOne) ? sub(low, wrapped)
                                                                : add(low, wrapped));
    } else {
      Value isClear = thread.b.equal(thread.weigh(layout, bitOne), 0);
      Value negated = residues.make<modarith::NegOp>(wrapped);
      result.push_back(add(low, residues.make<modarith::SelectOp>(isClear, wrapped, negated)));
    }
    result.push_back(sub(middle, add(low, high)));
  }
  return result;
}

} // namespace ringsmith
