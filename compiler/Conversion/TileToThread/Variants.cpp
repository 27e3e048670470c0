#include "compiler/Conversion/TileToThread/Variants.h"

#include "dialects/Support/NumberTheory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

using modarith::Arithmetic;
using modarith::ArithmeticAttr;
using modarith::Reduction;

constexpr uint64_t kWidestModulus = (uint64_t(1) << kMaxModulusBits) - 1;

Variants::Variants(ProgramOp program, bool hasIfma)
    : hasIfma(hasIfma), basis(program.getBasis()),
      arithmetics(arithmeticsIn(program.getArithmeticAttr())) {
  for (auto body : moduleOf(program).getOps<BodyOp>())
    bodies[body.getSymNameAttr()] = body;

  DenseMap<BodyOp, SetVector<unsigned>> usedModuli;
  // Each program numbers its channels from 0.
  DenseMap<std::pair<Operation *, uint64_t>, int64_t> numbers;
  moduleOf(program).walk([&](InstanceOp instance) {
    BodyOp body = bodyOf(instance);
    usedModuli[body].insert_range(instance.getModulusIndices());
    for (auto [argument, binding] :
         llvm::zip(body.getBody()->getArguments(), instance.getBindings())) {
      auto view = binding.getDefiningOp<ViewOp>();
      if (std::optional<uint64_t> channel = view ? view.getChannel() : std::nullopt) {
        int64_t number =
            numbers.try_emplace({view->getParentOp(), *channel}, numbers.size()).first->second;
        channels.unionSets(firstChannels.try_emplace(argument, number).first->second, number);
      }
    }
  });

  for (auto &[body, used] : usedModuli) {
    if (body.walksLimbs())
      chooseCommon(body, used.getArrayRef());
    unsigned &bits = combineBits[body] = kMaxModulusBits;
    for (unsigned modulusIndex : used) {
      ArithmeticAttr arithmetic = arithmeticOf(body, modulusIndex);
      bits = std::min(bits, arithmetic.getRules().maxCombineBits());
      uint64_t &least = minModuli.try_emplace(arithmetic, UINT64_MAX).first->second;
      least = std::min(least, basis.getModuli()[modulusIndex]);
    }
  }
}

/// One thread passes through all limbs, so it needs one arithmetic that holds them all.
void Variants::chooseCommon(BodyOp body, ArrayRef<unsigned> usedModuli) {
  Arithmetic rules;
  rules.width = 32;
  for (unsigned modulusIndex : usedModuli) {
    rules.maxModulus = std::max(rules.maxModulus, basis.getModuli()[modulusIndex]);
    // Floating point has no wide sums.
    Arithmetic own = arithmetics[modulusIndex].getRules();
    rules.width = std::max(rules.width, !own.isFloat() ? own.width
                                        : hasIfma      ? modarith::kIfmaWidth
                                                       : 64);
  }
  rules.near = llvm::all_of(usedModuli, [&](unsigned modulusIndex) {
    return rules.isNearPowerOfTwo(basis.getModuli()[modulusIndex]);
  });
  common[body] = ArithmeticAttr::get(body.getContext(), rules);
}

ArithmeticAttr Variants::forSources() const {
  return ArithmeticAttr::get(basis.getContext(), {.maxModulus = kWidestModulus});
}

ArithmeticAttr Variants::forCorrections(unsigned bits) const {
  Arithmetic rules{.width = bits < 32 ? 32U : 64U,
                   .maxModulus =
                       bits < 32 ? (uint64_t(1) << std::max(bits, 30U)) - 1 : kWidestModulus,
                   .constants = Reduction::Barrett128,
                   .products = Reduction::Barrett128};
  return ArithmeticAttr::get(basis.getContext(), rules);
}

} // namespace ringsmith
