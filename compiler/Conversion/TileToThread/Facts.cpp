#include "compiler/Conversion/TileToThread/Facts.h"
#include "compiler/Conversion/TileToThread/Record.h"
#include "compiler/Target/Cost.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <bit>

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// What was fused into a body.
std::string describe(BodyOp body) {
  SetVector<StringRef> names;
  body.walk([&](Operation *op) {
    if (auto stages = dyn_cast<StagesOp>(op))
      names.insert(stages.getInverse() ? "intt" : "ntt");
    else if (auto load = dyn_cast<LoadOp>(op); load && load.getView().getType().isPermuted())
      names.insert("automorphism");
    else if (isa<MixOp>(op))
      names.insert(mixesBytes(body) ? "mix on tensor cores" : "mix");
    else if (isa<StagedMixOp>(op))
      names.insert("mix on tensor cores");
    else if (isa<LoopOp>(op))
      names.insert("sum");
    else if (op->hasTrait<Map>())
      names.insert(op->getName().stripDialect());
  });
  return names.empty() ? "copy" : llvm::join(names, ", ");
}

std::string describe(const modarith::Arithmetic &rules) {
  std::string text = std::string(rules.wordName()) + " " + std::string(nameOf(rules.constants));
  if (rules.products != rules.constants)
    text += "/" + std::string(nameOf(rules.products));
  return text + ", " + std::to_string(std::bit_width(rules.maxModulus)) + " bits";
}

/// What an instance does for each coefficient of its domain.
struct Tally {
  Workload workload;
  double butterflies = 0;
  double wordsMoved = 0;
  bool mixes = false;

  Tally(InstanceOp instance, BodyOp body) {
    body.walk([&](Operation *op) {
      double times = 1;
      for (auto loop = op->getParentOfType<LoopOp>(); loop;
           loop = loop->getParentOfType<LoopOp>()) {
        times *= double(instance.boundTo<arith::ConstantIntOp>(loop.getExtent()).value());
      }
      if (auto stages = dyn_cast<StagesOp>(op))
        butterflies += times * stages.getNumResults() * stages.getStageCount() / 2;
      else if (auto product = dyn_cast<MulOp>(op))
        (product.getDivided() ? workload.dividedProducts : workload.exactProducts) += times;
      else if (isa<ScaleOp>(op))
        workload.butterflies += times;
      else if (isa<LoadOp, ReceiveOp, StoreOp>(op))
        wordsMoved += times;
      mixes |= isa<MixOp, StagedMixOp>(op);
      if (auto mix = dyn_cast<MixOp>(op)) {
        // Each source must be read once, however many targets there are.
        wordsMoved +=
            times * mix.getMatrix().getType().getSources() / instance.getDomain().getLimbs();
      }
    });
    workload.butterflies += butterflies;
  }
};

} // namespace

thread::FactsAttr factsOf(ArrayRef<InstanceOp> instances, const Variants &variants, BasisAttr basis,
                          const Settings &settings) {
  Builder b(basis.getContext());
  const Device &device = settings.device;
  // On a GPU additions run beside the multiplier, so the least time leaves them out.
  Costs costs = device.costs;
  costs.add = device.isGpu() ? 0 : costs.add;

  SetVector<Attribute> operations;
  SetVector<Attribute> arithmetic;
  double butterflies = 0;
  double bytes = 0;
  double work = 0;
  bool multiplies = false;
  bool mixes = false;
  bool tensorCores = false;
  for (InstanceOp instance : instances) {
    BodyOp body = variants.bodyOf(instance);
    ArrayType domain = instance.getDomain();
    Tally tally(instance, body);
    auto perLimb = double(llvm::product_of(domain.getShape()) << basis.getLogN());
    double coefficients = perLimb * double(instance.getModulusIndices().size());
    butterflies += coefficients * tally.butterflies;
    bytes += coefficients * tally.wordsMoved * settings.storageBytes;
    multiplies |= tally.workload.exactProducts + tally.workload.dividedProducts > 0;
    mixes |= tally.mixes;
    tensorCores |= usesTensorCores(body);
    operations.insert(b.getStringAttr(describe(body)));
    for (unsigned modulusIndex : instance.getModulusIndices()) {
      modarith::Arithmetic rules = variants.arithmeticOf(body, modulusIndex).getRules();
      arithmetic.insert(b.getStringAttr(describe(rules)));
      work += perLimb * costOf(rules, tally.workload, costs);
    }
  }

  return b.getAttr<thread::FactsAttr>(
      b.getArrayAttr(operations.getArrayRef()), b.getArrayAttr(arithmetic.getArrayRef()),
      variants.bodyOf(instances.front()).getShape().getPass(), std::llround(butterflies),
      std::llround(bytes), std::llround(work), multiplies, mixes, tensorCores);
}

} // namespace ringsmith
