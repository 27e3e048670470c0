#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

llvm::MapVector<BodyOp, BodyUse> usesOfBodies(ProgramOp program) {
  SymbolTable symbols(moduleOf(program));
  auto arithmetics = arithmeticsIn(program.getArithmeticAttr());
  llvm::MapVector<BodyOp, BodyUse> uses;
  moduleOf(program).walk([&](InstanceOp instance) {
    BodyUse &use = uses[symbols.lookup<BodyOp>(instance.getCallee())];
    ArrayType domain = instance.getDomain();
    use.arithmetics.insert_range(
        ArrayRef(arithmetics).slice(domain.getFirstModulus(), domain.getLimbs()));
    use.maxPolynomials = std::max(use.maxPolynomials, llvm::product_of(domain.getShape()));
  });
  return uses;
}

Value reserveShared(BodyOp body, int64_t bytes) {
  OpBuilder b(body.getBody(), llvm::find_if_not(*body.getBody(), llvm::IsaPred<SharedOp>));
  return SharedOp::create(b, body.getLoc(), b.getType<SharedType>(),
                          llvm::alignTo(bytes, kVectorBytes), body.getSharedBytes());
}

} // namespace ringsmith
