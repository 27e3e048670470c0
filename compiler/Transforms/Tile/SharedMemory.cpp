#include "compiler/Transforms/Tile/SharedMemory.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

int64_t limbsOf(LaunchOp launch) {
  int64_t limbs = 0;
  for (auto instance : launch.getOps<InstanceOp>())
    limbs += instance.getDomain().getSize();
  return limbs;
}

llvm::MapVector<BodyOp, BodyUse> usesOfBodies(ProgramOp program) {
  SymbolTable symbols(moduleOf(program));
  auto arithmetics = arithmeticsIn(program.getArithmeticAttr());
  llvm::MapVector<BodyOp, BodyUse> uses;
  moduleOf(program).walk([&](InstanceOp instance) {
    BodyUse &use = uses[symbols.lookup<BodyOp>(instance.getCallee())];
    ArrayType domain = instance.getDomain();
    for (unsigned modulusIndex : instance.getModulusIndices())
      use.arithmetics.insert(arithmetics[modulusIndex]);
    use.maxPolynomials = std::max(use.maxPolynomials, llvm::product_of(domain.getShape()));
    use.maxLaunchLimbs =
        std::max(use.maxLaunchLimbs, limbsOf(instance->getParentOfType<LaunchOp>()));
    use.maxLimbs = std::max(use.maxLimbs, domain.getLimbs());
    for (modarith::ArithmeticAttr each : use.arithmetics)
      use.maxWordBytes = std::max(use.maxWordBytes, each.getRules().wordBytes());
  });
  return uses;
}

static int64_t threadsOf(BodyOp body, const BodyUse &use) {
  int64_t words = use.maxLaunchLimbs << programOf(body).getBasis().getLogN();
  return words / body.getAnyLayout().getRegisterCount();
}

static int64_t residentBlocksOf(BodyOp body, unsigned registers) {
  return std::max(Device::kRegisters / (body.getAnyLayout().getThreadCount() * registers), 1U);
}

int64_t wavesOf(BodyOp body, const BodyUse &use, const Device &device, unsigned registers) {
  return llvm::divideCeilSigned(threadsOf(body, use) / body.getAnyLayout().getThreadCount(),
                                device.multiprocessors * residentBlocksOf(body, registers));
}

bool takesWaves(BodyOp body, const BodyUse &use, const Device &device) {
  return threadsOf(body, use) > device.residentThreads();
}

int64_t spareSharedBytes(BodyOp body, const Device &device) {
  // Each block takes this much besides its own, and `sharedBytes` is what that leaves to one block.
  constexpr int64_t kDriverBytes = 1024;
  int64_t blocks = residentBlocksOf(body, body.getRegisterCap().value_or(255));
  return (device.sharedBytes + kDriverBytes) / blocks - kDriverBytes -
         int64_t(llvm::alignTo(body.getSharedBytes(), kBankBytes));
}

Value reserveShared(BodyOp body, int64_t bytes) {
  OpBuilder b(body.getBody(), llvm::find_if_not(*body.getBody(), llvm::IsaPred<SharedOp>));
  return SharedOp::create(b, body.getLoc(), b.getType<SharedType>(),
                          llvm::alignTo(bytes, kVectorBytes),
                          llvm::alignTo(body.getSharedBytes(), kBankBytes));
}

} // namespace ringsmith
