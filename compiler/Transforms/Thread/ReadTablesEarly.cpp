// tile-read-tables-early, which Passes.td describes.
#include "compiler/Support/Program.h"
#include "compiler/Transforms/Thread/Passes.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {

#define GEN_PASS_DEF_READTABLESEARLY
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

/// Moves an operation before the wait, with those that give its operands, if it is `movable`.
void moveBefore(Operation *op, AwaitOp await, DenseSet<Operation *> &movable) {
  if (!movable.erase(op))
    return;
  for (Value operand : op->getOperands())
    moveBefore(operand.getDefiningOp(), await, movable);
  op->moveBefore(await);
}

/// The reads of tables may take this many registers.
void readEarly(AwaitOp await, int64_t registers) {
  DenseSet<Operation *> movable, fixed;
  SmallVector<ReadOp> tableReads;
  SmallVector<Operation *> constants;
  for (Operation *op = await->getNextNode(); op; op = op->getNextNode()) {
    auto read = dyn_cast<ReadOp>(op);
    bool canMove =
        read ? read.getSpace() == Space::Table : isMemoryEffectFree(op) && op->getNumRegions() == 0;
    canMove &= llvm::none_of(op->getOperands(),
                             [&](Value x) { return fixed.contains(x.getDefiningOp()); });
    (canMove ? movable : fixed).insert(op);
    if (read && canMove)
      tableReads.push_back(read);
    else if (read && read.getSpace() == Space::Global)
      constants.push_back(read.getAddress().getDefiningOp());
    else if (isa<LookupOp>(op))
      constants.push_back(op);
  }
  for (Operation *constant : constants)
    moveBefore(constant, await, movable);
  for (ReadOp read : tableReads) {
    for (Type word : read.getResultTypes())
      registers -= word.getIntOrFloatBitWidth() / 32;
    if (registers < 0)
      return;
    moveBefore(read, await, movable);
    read.setEarly(true);
  }
}

struct ReadTablesEarlyPass : impl::ReadTablesEarlyBase<ReadTablesEarlyPass> {
  LogicalResult run(ModuleOp module) override {
    const Device &device = settings().device;
    if (!device.overlapsLaunches())
      return success();
    DenseMap<StringRef, int64_t> mostBlocks;
    module.walk([&](DispatchOp dispatch) {
      int64_t &most = mostBlocks[dispatch.getKernel()];
      most = std::max(most, llvm::product_of(dispatch.getGrid()));
    });
    for (auto kernel : module.getOps<KernelOp>()) {
      auto cap = int64_t(kernel.getRegisterCap());
      auto threads = int64_t(kernel.getThreads());
      int64_t registers =
          mostBlocks[kernel.getName()] * int64_t(kernel.getCluster()) * threads * cap;
      // Beyond about one wave, most blocks start too late to gain.
      if (8 * registers > 9 * int64_t(device.multiprocessors) * Device::kRegisters)
        continue;
      // Blocks of 512 threads are those of long rows, which need all their registers.
      kernel.walk([&](AwaitOp await) { readEarly(await, threads < 512 ? cap * 3 / 8 : 0); });
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
