// A host kernel is an rs_host_kernel. On the emulator it reports to its hooks.
#include "compiler/Conversion/ThreadToLLVM/Primitives.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

enum KernelParameter : uint8_t { Arguments, X, Y, Z, Scratch, Hooks };

class HostPrimitives : public Primitives {
public:
  explicit HostPrimitives(const Settings &settings)
      : emulates(settings.target.isEmulator()), hasIfma(settings.device.hasIfma) {}

  LLVM::LLVMFuncOp declare(IntegerBuilder &b, KernelOp kernel) override {
    Type pointer = b.getType<LLVM::LLVMPointerType>();
    Type index = b.getI32Type();
    auto type = LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                            {pointer, index, index, index, pointer, pointer});
    auto function = LLVM::LLVMFuncOp::create(b, kernel.getName(), type);
    function.setNoUnwind(true);
    threads = kernel.getThreads();
    cluster = kernel.getCluster();
    sharedBytes = kernel.getSharedBytes();
    // The constant-time check cannot follow an indirect jump.
    function.setPassthroughAttr(b.getArrayAttr({b.getStrArrayAttr({"no-jump-tables", "true"})}));
    return function;
  }

  Value pointer(IntegerBuilder &b, ValueRange parameters, Space space, Value address,
                int64_t offset, unsigned bytes, bool writes) override {
    Type type = b.getType<LLVM::LLVMPointerType>();
    bool inScratch = space != Space::Global && space != Space::Table;
    if (space == Space::Peer) {
      address = b.add(address, std::exchange(offset, 0));
      Value peer = b.shiftRight(address, llvm::Log2_64(kPeerStride));
      address = b.add(b.bitAnd(address, kPeerStride - 1), b.mul(peer, sharedBytes));
    } else if (space == Space::Shared && cluster > 1) {
      address = b.add(address,
                      b.mul(b.shiftRight(currentThread(b), llvm::Log2_64(threads)), sharedBytes));
    }
    Value base = inScratch ? advance(b, parameters[Scratch], b.resize(address, 64))
                           : LLVM::IntToPtrOp::create(b, type, address);
    Value pointer = advance(b, base, b.number(offset, 64));
    if (!emulates || space == Space::Spill)
      return pointer;
    unsigned kind = (writes ? RS_ACCESS_WRITE : 0) | (inScratch ? RS_ACCESS_SHARED : 0);
    return callHook(b, parameters, offsetof(rs_kernel_hooks, access), type,
                    {pointer, b.number(bytes), b.number(kind), currentThread(b)});
  }

  SmallVector<Value> lower(IntegerBuilder &b, ValueRange parameters, Operation *op) override {
    Type nothing = b.getType<LLVM::LLVMVoidType>();
    if (auto block = dyn_cast<BlockIdOp>(op))
      return {b.shiftRight(parameters[X + block.getAxis()],
                           block.getAxis() == 0 ? llvm::Log2_64(cluster) : 0)};
    if (auto barrier = dyn_cast<BarrierOp>(op);
        barrier && emulates && barrier.getScope() != Scope::Lanes)
      callHook(b, parameters, offsetof(rs_kernel_hooks, barrier), nothing,
               b.number(RS_BARRIER_WARP + unsigned(barrier.getScope()) - unsigned(Scope::Warp)));
    if (isa<AwaitOp>(op))
      callHook(b, parameters, offsetof(rs_kernel_hooks, access), parameters[Hooks].getType(),
               {parameters[Hooks], b.number(0), b.number(RS_ACCESS_WAIT), currentThread(b)});
    if (auto product = dyn_cast<MultiplyAddOp>(op))
      return {lowerProduct(b, product)};
    if (auto cross = dyn_cast<CrossHighOp>(op))
      return {lowerCrossHigh(b, cross.getX(), cross.getY())};
    if (auto prefetch = dyn_cast<PrefetchOp>(op)) {
      constexpr unsigned kSecondLevel = 2;
      Value line = pointer(b, parameters, Space::Global, prefetch.getAddress(),
                           int64_t(prefetch.getOffset()), 0, false);
      LLVM::Prefetch::create(b, line, /*rw=*/0, kSecondLevel, /*cache=*/1);
    }
    if (auto check = dyn_cast<CheckOp>(op))
      b.when(b.equal(check.getCondition(), 0),
             [&] { callHook(b, parameters, offsetof(rs_kernel_hooks, fail), nothing, {}); });
    return {};
  }

private:
  static Value lowerCrossHigh(IntegerBuilder &b, Value x, Value y) {
    auto product = [&](Value high, Value low) {
      return b.resize(b.mul(b.shiftRight(high, 32), b.bitAnd(low, UINT32_MAX)), 128);
    };
    Value first = product(x, y);
    return b.resize(b.shiftRight(b.add(first, product(y, x)), 32), 64);
  }

  Value lowerProduct(IntegerBuilder &b, MultiplyAddOp product) const {
    auto vector = dyn_cast<VectorType>(product.getType());
    unsigned bits = product.getBits();
    if (bits == modarith::kIfmaWidth && hasIfma && vector && vector.getNumElements() <= 8) {
      std::string name =
          product.getHigh() ? "llvm.x86.avx512.vpmadd52h.uq." : "llvm.x86.avx512.vpmadd52l.uq.";
      name += std::to_string(64 * vector.getNumElements());
      return LLVM::CallIntrinsicOp::create(b, vector, b.getStringAttr(name), product->getOperands())
          .getResult(0);
    }
    if (bits == 64)
      return b.add(b.mul(product.getX(), product.getY()), product.getSum());
    // The back ends know this pattern for 32 bits. For 52 it is the portable twin.
    auto part = [&](Value x) {
      return b.resize(b.bitAnd(x, llvm::maskTrailingOnes<uint64_t>(bits)),
                      llvm::PowerOf2Ceil(2 * bits));
    };
    Value left = part(product.getX());
    Value whole = b.mul(left, part(product.getY()));
    if (bits > 32)
      whole = product.getHigh() ? b.shiftRight(whole, bits)
                                : b.bitAnd(whole, llvm::maskTrailingOnes<uint64_t>(bits));
    return b.add(b.resize(whole, 64), product.getSum());
  }

  static Value currentThread(IntegerBuilder &b) {
    Operation *op = b.getInsertionBlock()->getParentOp();
    while (!isThreadLoop(op))
      op = op->getParentOp();
    return cast<scf::ForOp>(op).getInductionVar();
  }

  static Value callHook(IntegerBuilder &b, ValueRange parameters, int32_t offset, Type result,
                        ValueRange arguments) {
    Value hooks = parameters[Hooks];
    SmallVector<Value> operands = {
        LLVM::LoadOp::create(b, hooks.getType(), advance(b, hooks, offset)), hooks};
    llvm::append_range(operands, arguments);
    auto types = llvm::to_vector(ValueRange(operands).drop_front().getTypes());
    return LLVM::CallOp::create(b, LLVM::LLVMFunctionType::get(result, types), operands)
        .getResult();
  }

  bool emulates, hasIfma;
  int64_t threads = 0, cluster = 1, sharedBytes = 0;
};

} // namespace

std::unique_ptr<Primitives> Primitives::forHost(const Settings &settings) {
  return std::make_unique<HostPrimitives>(settings);
}

} // namespace ringsmith
