#include "compiler/Transforms/Tile/Accesses.h"
#include "compiler/Support/Program.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

SmallVector<int64_t> Access::extents() {
  SmallVector<int64_t> shape;
  for (Operation *loop = op->getParentOp(); isa<LoopOp>(loop); loop = loop->getParentOp())
    shape.insert(shape.begin(),
                 instance.boundTo<arith::ConstantIntOp>(cast<LoopOp>(loop).getExtent()).value());
  ArrayType domain = instance.getDomain();
  shape.insert(shape.begin(), domain.getShape().begin(), domain.getShape().end());
  if (std::optional<unsigned> axis = typeInBody().getListAxis())
    shape.erase(shape.begin() + *axis);
  shape.truncate(view.getType().getRank());
  if (view.getType().getOtherDigits())
    ++shape.back();
  if (view.getType().getOwnDigit())
    shape.push_back(int64_t(llvm::divideCeil(domain.getLimbs(), *view.getDigitSize())));
  return shape;
}

int64_t Access::begin() {
  return int64_t(view.getOffset()) + (instance ? instance.getSkipped() : 0);
}

int64_t Access::end() {
  if (auto call = dyn_cast<CallOp>(op))
    return int64_t(view.getOffset()) + call.getLimbs()[operandOfCall];
  int64_t limbs = instance.getDomain().getLimbs();
  if (auto mix = dyn_cast<MixOp>(op))
    limbs = instance.boundTo<MatrixOp>(mix.getMatrix()).getValue().getSourceCount();
  for (auto [stride, extent] : llvm::zip(view.getStrides(), extents()))
    limbs += stride * (extent - 1);
  return int64_t(view.getOffset()) + limbs;
}

bool Access::overlaps(Access &other) {
  return view.getBuffer() == other.view.getBuffer() && begin() < other.end() &&
         other.begin() < end();
}

std::vector<Access> accessesOf(ProgramOp program) {
  std::vector<Access> accesses;
  SymbolTable symbols(moduleOf(program));
  for (auto [index, launch] : llvm::enumerate(program.getOps<LaunchOp>())) {
    for (auto call : launch.getOps<CallOp>())
      for (OpOperand &view : call->getOpOperands())
        accesses.push_back({unsigned(index),
                            {},
                            call,
                            view.get().getDefiningOp<ViewOp>(),
                            view.getOperandNumber()});
    for (auto instance : launch.getOps<InstanceOp>()) {
      Block *body = symbols.lookup<BodyOp>(instance.getCallee()).getBody();
      for (auto [argument, binding] : llvm::zip(body->getArguments(), instance.getBindings()))
        for (ViewOp view : viewsOf(binding))
          accesses.push_back({unsigned(index), instance, *argument.user_begin(), view});
    }
  }
  return accesses;
}

} // namespace ringsmith
