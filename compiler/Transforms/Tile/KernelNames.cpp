#include "compiler/Transforms/Tile/KernelNames.h"
#include "compiler/Support/Program.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

static StringRef wordFor(StagesOp stages) {
  constexpr std::array<StringRef, 4> kForward = {"ntt", "ntt_columns", "ntt_middle", "ntt_rows"};
  constexpr std::array<StringRef, 4> kInverse = {"intt", "intt_columns", "intt_middle",
                                                 "intt_rows"};
  size_t passes = programOf(stages).getPasses().size();
  unsigned pass = stages->getParentOfType<BodyOp>().getShape().getPass().value_or(0);
  size_t which = passes == 1 ? 0 : pass == 0 ? 1 : pass + 1 < passes ? 2 : 3;
  return (stages.getInverse() ? kInverse : kForward)[which];
}

/// The word for an operation in a kernel's name, if it is costly enough to be named among others.
static StringRef mainWordFor(Operation *op) {
  if (auto stages = dyn_cast<StagesOp>(op))
    return wordFor(stages);
  if (isa<MixOp, StagedMixOp>(op))
    return cast<MatrixType>(op->getOperand(1).getType()).getDigits() ? "mod_up" : "convert";
  if (auto load = dyn_cast<LoadOp>(op))
    return load.getView().getType().isPermuted() ? "automorphism" : "";
  if (!isa<MulOp>(op))
    return "";
  // A sum of products of freshly transformed digits is the product with a switching key.
  auto loop = op->getParentOfType<LoopOp>();
  return !loop ? "product" : loop.getOps<StagesOp>().empty() ? "inner_product" : "key_product";
}

std::string kernelNameOf(ArrayRef<BodyOp> bodies) {
  SetVector<StringRef> main;
  SetVector<StringRef> minor;
  for (BodyOp body : bodies) {
    body.walk([&](Operation *op) {
      if (StringRef word = mainWordFor(op); !word.empty())
        main.insert(word);
      else if (op->hasTrait<Map>() || isa<LoopOp>(op))
        minor.insert(op->getName().stripDialect());
    });
  }
  if (!main.empty())
    return llvm::join(main, "_");
  // On its own, a name such as `add` is a keyword of PTX.
  return minor.empty() ? "copy_limbs" : "pointwise_" + llvm::join(minor, "_");
}

} // namespace ringsmith
