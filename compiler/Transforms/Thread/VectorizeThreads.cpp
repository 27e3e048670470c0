// tile-vectorize-threads, which Passes.td describes.
#include "compiler/Support/Integers.h"
#include "compiler/Support/Rewrite.h"
#include "compiler/Transforms/Thread/LaneOffsets.h"
#include "compiler/Transforms/Thread/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

bool isVector(Value value) { return isa<VectorType>(value.getType()); }

class Vectorizer {
public:
  Vectorizer(scf::ForOp loop, int32_t lanes)
      : b(loop.getLoc(), loop), lanes(lanes), offsets(loop.getInductionVar(), lanes) {
    loop.setStep(b.number(lanes));
    widen(*loop.getBody());
  }

private:
  bool differs(Value value) const { return isVector(value) || offsets.differs(value); }

  bool anyDiffers(ValueRange values) const {
    return llvm::any_of(values, [&](Value value) { return differs(value); });
  }

  VectorType vectorOf(Type type) const { return VectorType::get(lanes, type); }

  Value shuffle(Value x, Value y, function_ref<int32_t(int32_t)> source) {
    return LLVM::ShuffleVectorOp::create(b, x, y, llvm::map_to_vector(llvm::seq(lanes), source));
  }

  Value asVector(Value value) {
    if (isVector(value))
      return value;
    VectorType type = vectorOf(value.getType());
    // The back ends find a narrow product only if they see how its factors were extended.
    if (auto extension = value.getDefiningOp<arith::ExtUIOp>();
        extension && !offsets.differs(value))
      return arith::ExtUIOp::create(b, type, asVector(extension.getIn()));
    Value one =
        LLVM::InsertElementOp::create(b, LLVM::PoisonOp::create(b, type), value, b.number(0));
    Value all = shuffle(one, one, [](int32_t) { return 0; });
    if (!offsets.differs(value))
      return all;
    auto steps = llvm::map_to_vector(offsets.of(value), [&](int64_t offset) {
      return APInt(type.getElementTypeBitWidth(), offset, /*isSigned=*/true);
    });
    return b.add(all,
                 arith::ConstantOp::create(b, DenseElementsAttr::get(type, steps)).getResult());
  }

  Value inLane(Value value, int32_t lane) {
    if (isVector(value))
      return LLVM::ExtractElementOp::create(b, value, b.number(lane));
    return b.add(value, offsets.of(value)[lane]);
  }

  void widen(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
      b.setInsertionPoint(&op);
      b.setLoc(op.getLoc());
      widen(&op);
    }
  }

  void widen(Operation *op) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (loop && !anyDiffers(loop->getOperands().take_front(loop.getNumControlOperands())))
      return widenLoop(loop);
    if (isa<scf::IfOp>(op) && op->getNumResults() == 0 && !anyDiffers(op->getOperands())) {
      for (Region &region : op->getRegions())
        for (Block &block : region)
          widen(block);
      return;
    }
    if (op->getNumRegions() > 0)
      return repeatForLanes(op);
    // Its results differ among the lanes even if its operands do not.
    if (auto swap = dyn_cast<SwapOp>(op))
      return widenSwap(swap);
    // The first lane's line is that of the others.
    if (!anyDiffers(op->getOperands()) || isa<PrefetchOp>(op) ||
        (llvm::none_of(op->getOperands(), isVector) && offsets.follow(op)))
      return;

    if (auto read = dyn_cast<ReadOp>(op))
      return widenRead(read);
    if (auto write = dyn_cast<WriteOp>(op); write && isDense(write))
      return write.getWordsMutable().assign(asVector(write.getWords().front()));
    if (isa<ReverseOp>(op))
      return replace(op, {LLVM::BitReverseOp::create(b, asVector(op->getOperand(0)))});
    if (!op->hasTrait<OpTrait::Elementwise>() && !isa<MultiplyAddOp>(op))
      return repeatForLanes(op);
    for (OpOperand &operand : op->getOpOperands())
      operand.set(asVector(operand.get()));
    for (Value result : op->getResults())
      result.setType(vectorOf(result.getType()));
  }

  static void replace(Operation *op, ValueRange results) {
    op->replaceAllUsesWith(results);
    op->erase();
  }

  void widenLoop(scf::ForOp loop) {
    for (auto [initial, carried, result] :
         llvm::zip(loop.getInitArgsMutable(), loop.getRegionIterArgs(), loop.getResults())) {
      initial.set(asVector(initial.get()));
      Value(carried).setType(initial.get().getType());
      result.setType(initial.get().getType());
    }
    widen(*loop.getBody());
    Operation *yield = loop.getBody()->getTerminator();
    b.setInsertionPoint(yield);
    for (OpOperand &next : yield->getOpOperands())
      next.set(asVector(next.get()));
  }

  void widenSwap(SwapOp swap) {
    Value x = asVector(swap.getX());
    Value y = asVector(swap.getY());
    int32_t bit = 1 << swap.getBit();
    replace(swap,
            {shuffle(x, y, [&](int32_t lane) { return lane & bit ? lanes + lane - bit : lane; }),
             shuffle(x, y, [&](int32_t lane) { return lane & bit ? lanes + lane : lane + bit; })});
  }

  static int64_t bytesOf(Value word) {
    return llvm::divideCeil(getElementTypeOrSelf(word).getIntOrFloatBitWidth(), 8);
  }

  bool isDense(WriteOp write) const {
    int64_t bytes = bytesOf(write.getWords().front());
    return write.getWords().size() == 1 && !isVector(write.getAddress()) &&
           llvm::all_of(llvm::enumerate(offsets.of(write.getAddress())),
                        [&](auto lane) { return lane.value() == int64_t(lane.index()) * bytes; });
  }

  /// Words that lie close together are read as one vector, and then put in order.
  void widenRead(ReadOp read) {
    if (isVector(read.getAddress()))
      return gather(read);
    auto count = int64_t(read.getNumResults());
    int64_t bytes = bytesOf(read.getResult(0));
    ArrayRef<int64_t> steps = offsets.of(read.getAddress());
    int64_t least = *llvm::min_element(steps);
    int64_t span = (*llvm::max_element(steps) - least) / bytes + count;
    if (span > 2 * count * lanes)
      return gather(read);
    Value all = ReadOp::create(b, VectorType::get(span, read.getType(0)), read.getSpace(),
                               read.getAddress(), read.getOffset() + least)
                    .getResult(0);
    replace(read, llvm::map_to_vector(llvm::seq(count), [&](int64_t word) {
              return shuffle(all, all,
                             [&](int32_t lane) { return (steps[lane] - least) / bytes + word; });
            }));
  }

  void gather(ReadOp read) {
    // Only these addresses are whole pointers.
    if (read.getSpace() != Space::Global && read.getSpace() != Space::Table)
      return repeatForLanes(read);
    Value everyLane = asVector(b.number(1, 1));
    replace(read, llvm::map_to_vector(read.getResults(), [&](OpResult word) -> Value {
              int64_t bytes = bytesOf(word);
              Value offset = b.number(read.getOffset() + word.getResultNumber() * bytes, 64);
              Value pointers =
                  LLVM::IntToPtrOp::create(b, vectorOf(b.getType<LLVM::LLVMPointerType>()),
                                           b.add(asVector(read.getAddress()), asVector(offset)));
              return LLVM::masked_gather::create(b, vectorOf(word.getType()), pointers, everyLane,
                                                 ValueRange(), bytes);
            }));
  }

  void repeatForLanes(Operation *op) {
    SetVector<Value> inputs;
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (differs(operand))
          inputs.insert(operand);
    });
    auto results = llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value {
      return LLVM::PoisonOp::create(b, vectorOf(type));
    });
    for (int32_t lane = 0; lane < lanes; ++lane) {
      IRMapping scalars;
      for (Value input : inputs)
        scalars.map(input, inLane(input, lane));
      for (auto [all, one] : llvm::zip(results, b.clone(*op, scalars)->getResults()))
        all = LLVM::InsertElementOp::create(b, all, one, b.number(lane));
    }
    replace(op, results);
  }

  IntegerBuilder b;
  int32_t lanes;
  LaneOffsets offsets;
};

} // namespace

#define GEN_PASS_DEF_VECTORIZETHREADS
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

struct VectorizeThreadsPass : impl::VectorizeThreadsBase<VectorizeThreadsPass> {
  LogicalResult run(ModuleOp module) override {
    for (auto kernel : module.getOps<KernelOp>()) {
      if (kernel.getLanes() == 1)
        continue;
      if (!kernel.getScratchBytes())
        return mustFollow("tile-serialize-threads");
      kernel.walk([&](scf::ForOp loop) {
        if (isThreadLoop(loop) && matchPattern(loop.getStep(), m_One()))
          Vectorizer(loop, int32_t(kernel.getLanes()));
      });
      simplify(kernel);
    }
    return success();
  }
};

} // namespace
} // namespace ringsmith
