// tile-select-arithmetic, which Passes.td describes.
#include "compiler/Target/Cost.h"
#include "compiler/Transforms/Tile/Passes.h"
#include "dialects/Support/NumberTheory.h"

#include <bit>
#include <map>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

using modarith::Arithmetic;
using modarith::Reduction;

/// The widths at which a word, a reduction or the pattern of corrections changes.
constexpr std::array<unsigned, 10> kClassBits = {28, 30, 31, 48, 50, 55, 60, 61, 62, 64};

/// A class is another copy of the code, so it must be this much faster than the next wider class.
/// The costs are estimates, and cannot tell smaller differences apart.
constexpr double kWorthAClass = 1.05;

/// Collects the products of which `value` is a linear combination, if nothing else sees them.
bool collectProducts(Value value, SmallVectorImpl<MulOp> &products) {
  Operation *op = value.getDefiningOp();
  if (!llvm::all_equal(value.getUsers()))
    return false;
  if (auto product = dyn_cast<MulOp>(op)) {
    products.push_back(product);
    return true;
  }
  auto stages = dyn_cast<StagesOp>(op);
  if (!isa<AddOp, SubOp, NegOp, ScaleOp, SumOp>(op) &&
      !(stages && stages.getInverse() && stages.getFactors().empty()))
    return false;
  // An operand that stands twice is visited once, or a chain of doublings would take for ever.
  SetVector<Value> operands(op->operand_begin(), op->operand_end());
  return llvm::all_of(operands,
                      [&](Value x) { return !isArray(x) || collectProducts(x, products); });
}

/// Lets products keep Montgomery's factor wherever a later product by constants can make up for it.
/// Returns those constants.
SmallVector<OpOperand *> divideProducts(ModuleOp module) {
  SmallVector<OpOperand *> fixups;
  module.walk([&](StagesOp stages) {
    SmallVector<MulOp> products;
    if (stages.getFactors().empty() || !collectProducts(stages.getInputs().front(), products))
      return;
    for (MulOp product : products)
      product.setDivided(true);
    fixups.push_back(&stages.getFactorsMutable()[0]);
  });
  // A sum that no inverse transform follows gets one fix-up for all its products. That costs about
  // as much as two exact products add, so it pays from three terms on.
  module.walk([&](SumOp sum) {
    SmallVector<MulOp> products;
    Value total = sum;
    if (!collectProducts(sum.getInput(), products))
      return;
    int64_t terms = arrayOf(sum.getInput()).getShape().back();
    // A product that is added to the sum is one more term.
    if (auto add = total.hasOneUse() ? dyn_cast<AddOp>(*total.user_begin()) : AddOp();
        add && add.getRhs().getDefiningOp<MulOp>() && collectProducts(add.getRhs(), products)) {
      total = add;
      ++terms;
    }
    if (terms < 3 || llvm::any_of(products, [](MulOp product) { return product.getDivided(); }))
      return;
    for (MulOp product : products)
      product.setDivided(true);
    if (auto scale = total.hasOneUse() ? dyn_cast<ScaleOp>(*total.user_begin()) : ScaleOp()) {
      fixups.push_back(&scale.getConstantsMutable());
      return;
    }
    OpBuilder b(sum.getContext());
    b.setInsertionPointAfterValue(total);
    Value ones = ConstantsOp::create(b, sum.getLoc(), b.getType<FactorsType>(),
                                     SmallVector<int64_t>(sum.getType().getLimbs(), 1));
    auto scale = ScaleOp::create(b, sum.getLoc(), total, ones, /*montgomeryFixup=*/true);
    total.replaceAllUsesExcept(scale, scale);
    fixups.push_back(&scale.getConstantsMutable());
  });
  return fixups;
}

void makeUpForDivision(OpOperand &factors, BasisAttr basis, ArrayRef<Arithmetic> arithmetics) {
  Operation *owner = factors.getOwner();
  Words values(residuesOf(factors.get()));
  for (auto [limb, value] : llvm::enumerate(values)) {
    size_t modulusIndex = arrayOf(owner->getResult(0)).getFirstModulus() + limb;
    if (arithmetics[modulusIndex].products == Reduction::Montgomery)
      value = (UInt128(value) << arithmetics[modulusIndex].width) % basis.getModuli()[modulusIndex];
  }
  OpBuilder b(owner);
  factors.set(ConstantsOp::create(b, owner->getLoc(), factors.get().getType(), asSigned(values)));
}

Workload workloadOf(ModuleOp module, const Device &device) {
  // A little of each, so that a program without one still gets a sensible choice for it.
  Workload workload{.butterflies = 0.01, .exactProducts = 0.01};
  module.walk([&](Operation *op) {
    if (!isa<StagesOp, MulOp, ScaleOp, MixOp>(op))
      return;
    auto size = double(arrayOf(op->getResult(0)).getSize());
    if (auto stages = dyn_cast<StagesOp>(op))
      workload.butterflies += size * (stages.getHigh() - stages.getLow()) / 2;
    else if (auto term = dyn_cast<MulOp>(op);
             term && device.isGpu() && term.getDivided() && isa<SumOp>(*op->user_begin()))
      workload.summedProducts += size;
    else if (auto product = dyn_cast<MulOp>(op))
      (product.getDivided() ? workload.dividedProducts : workload.exactProducts) += size;
    else
      workload.butterflies += size;
  });
  return workload;
}

/// Every arithmetic that the choice and the target allow, whether or not it holds the moduli.
SmallVector<Arithmetic> candidates(const ArithmeticChoice &choice, const Settings &settings) {
  SmallVector<Arithmetic> all;
  // Of equally fast words the first wins, and it should be the one that operands are stored in.
  unsigned stored = 8 * settings.storageBytes;
  SmallVector<unsigned> widths = {stored, 96 - stored};
  // Any CPU can imitate the products of 52 bits, slowly.
  if (settings.device.hasIfma || (!settings.device.isGpu() && choice.width == modarith::kIfmaWidth))
    widths.push_back(modarith::kIfmaWidth);
  for (unsigned width : widths)
    for (auto constants = 0U; constants <= unsigned(Reduction::Barrett128); ++constants)
      for (auto products = unsigned(Reduction::Montgomery);
           products <= unsigned(Reduction::Barrett128); ++products)
        if (width == 64 ||
            (Reduction(constants) != Reduction::Shoup3 && Reduction(constants) != Reduction::Split))
          all.push_back({width, 0, false, Reduction(constants), Reduction(products)});
  all.push_back({64, 0, false, Reduction::Goldilocks, Reduction::Goldilocks});
  if (settings.target.hasFma())
    all.push_back({53, 0, false, Reduction::Fma, Reduction::Fma});
  llvm::erase_if(all, [&](const Arithmetic &rules) {
    return choice.width.value_or(rules.width) != rules.width ||
           choice.constants.value_or(rules.constants) != rules.constants ||
           choice.products.value_or(rules.products) != rules.products;
  });
  return all;
}

std::string describe(const ArithmeticChoice &choice) {
  SmallVector<std::string> parts;
  if (choice.width)
    parts.push_back(*choice.width == 53 ? "word f64" : "word u" + std::to_string(*choice.width));
  if (choice.constants)
    parts.push_back("constants " + std::string(nameOf(*choice.constants)));
  if (choice.products)
    parts.push_back("products " + std::string(nameOf(*choice.products)));
  return llvm::join(parts, ", ");
}

/// Whether a narrower modulus could join a class without taking its reductions away.
bool admits(const Arithmetic &rules, uint64_t q) {
  return !rules.isGoldilocks() && (!rules.isSplit() || rules.gapOf(q) <= rules.gap);
}

class Selector {
public:
  Selector(ProgramOp program, const Settings &settings)
      : program(program), settings(settings), basis(program.getBasis()),
        workload(workloadOf(moduleOf(program), settings.device)) {}

  FailureOr<SmallVector<Arithmetic>> run() {
    ArrayRef<uint64_t> moduli = basis.getModuli();
    ArrayRef<ArithmeticChoice> choices = settings.schedule.arithmetic;
    for (const ArithmeticChoice &choice : choices)
      for (unsigned limb : choice.limbs)
        if (limb >= moduli.size())
          return scheduleError(program, {"arithmetic"})
                 << "names limb " << limb << ", but the program has " << moduli.size() << " moduli";

    SmallVector<Arithmetic> arithmetics(moduli.size());
    std::map<std::pair<const ArithmeticChoice *, unsigned>, SmallVector<unsigned>> classes;
    for (auto [modulusIndex, q] : llvm::enumerate(moduli)) {
      if (basis.getRoots()[modulusIndex] == 0) {
        arithmetics[modulusIndex] = {64, q, false, Reduction::Barrett128, Reduction::Barrett128};
        continue;
      }
      unsigned bits = *llvm::lower_bound(kClassBits, unsigned(std::bit_width(q)));
      classes[{choiceFor(modulusIndex), bits}].push_back(modulusIndex);
    }
    // Each class is another copy of the code, so one that gains little joins the next wider one,
    // unless that rests on the shape of its moduli.
    const ArithmeticChoice *widerChoice = nullptr;
    SmallVector<unsigned> wider;
    for (auto &[key, members] : llvm::reverse(classes)) {
      ArithmeticChoice choice = key.first ? *key.first : ArithmeticChoice();
      FailureOr<Arithmetic> rules = cheapest(choice, members);
      if (failed(rules))
        return failure();
      if (!wider.empty() && key.first == widerChoice &&
          llvm::all_of(
              members,
              [&](unsigned index) { return admits(arithmetics[wider.front()], moduli[index]); }) &&
          cost(arithmetics[wider.front()]) <= kWorthAClass * cost(*rules)) {
        members.append(wider);
        rules = cheapest(choice, members);
      }
      for (unsigned modulusIndex : members)
        arithmetics[modulusIndex] = *rules;
      wider = members;
      widerChoice = key.first;
    }
    return arithmetics;
  }

private:
  double cost(const Arithmetic &rules) const {
    return costOf(rules, workload, settings.device.costs);
  }

  /// The last entry that covers a modulus counts.
  const ArithmeticChoice *choiceFor(unsigned modulusIndex) const {
    for (const ArithmeticChoice &choice : llvm::reverse(settings.schedule.arithmetic))
      if (choice.limbs.empty() || llvm::is_contained(choice.limbs, modulusIndex))
        return &choice;
    return nullptr;
  }

  FailureOr<Arithmetic> cheapest(const ArithmeticChoice &choice, ArrayRef<unsigned> members) {
    auto moduli = llvm::map_to_vector(
        members, [&](unsigned modulusIndex) { return basis.getModuli()[modulusIndex]; });
    uint64_t largest = *llvm::max_element(moduli);
    SmallVector<Arithmetic> allowed = candidates(choice, settings);
    if (allowed.empty())
      return scheduleError(program, {"arithmetic"})
             << "(" << describe(choice) << ") does not exist on the target "
             << settings.target.name;
    for (Arithmetic &rules : allowed) {
      rules.maxModulus = largest;
      for (uint64_t q : rules.isSplit() ? ArrayRef(moduli) : ArrayRef<uint64_t>())
        rules.gap = std::max(rules.gap, rules.gapOf(q));
      rules.near = !rules.isFloat() &&
                   llvm::all_of(moduli, [&](uint64_t q) { return rules.isNearPowerOfTwo(q); });
    }
    llvm::erase_if(allowed, [](const Arithmetic &rules) { return !rules.isValid(); });
    if (allowed.empty())
      return scheduleError(program, {"arithmetic"})
             << "(" << describe(choice) << ") cannot hold the modulus " << largest << " of "
             << std::bit_width(largest) << " bits";
    auto costs = llvm::map_to_vector(allowed, [&](const Arithmetic &rules) { return cost(rules); });
    return allowed[llvm::min_element(costs) - costs.begin()];
  }

  ProgramOp program;
  const Settings &settings;
  BasisAttr basis;
  Workload workload;
};

} // namespace

#define GEN_PASS_DEF_SELECTARITHMETIC
#include "compiler/Transforms/Tile/Passes.h.inc"

namespace {

struct SelectArithmeticPass : impl::SelectArithmeticBase<SelectArithmeticPass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    SmallVector<OpOperand *> fixups = divideProducts(getOperation());
    FailureOr<SmallVector<Arithmetic>> arithmetics = Selector(program, settings()).run();
    if (failed(arithmetics))
      return failure();
    for (OpOperand *factors : fixups)
      makeUpForDivision(*factors, program.getBasis(), *arithmetics);

    Builder b(program);
    ArrayAttr chosen =
        b.getArrayAttr(llvm::map_to_vector(*arithmetics, [&](Arithmetic rules) -> Attribute {
          return b.getAttr<modarith::ArithmeticAttr>(rules);
        }));
    for (auto each : getOperation().getOps<ProgramOp>())
      each.setArithmeticAttr(chosen);
    return success();
  }
};

} // namespace
} // namespace ringsmith
