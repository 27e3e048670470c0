// tile-serialize-threads, which Passes.td describes.
#include "compiler/Support/Integers.h"
#include "compiler/Support/Rewrite.h"
#include "compiler/Transforms/Thread/EmulatedCopies.h"
#include "compiler/Transforms/Thread/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

bool hasBarrier(Operation *op) {
  return op->walk([](BarrierOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

/// Scratch memory in which each thread has one value.
struct Slot {
  Type type;
  int64_t offset = 0;
  /// The threads of a vector lie side by side. Those of the next come `lanes` times `stride` later.
  int64_t lanes = 1, stride = 0;

  static int64_t bytesOf(Type type) { return llvm::divideCeil(type.getIntOrFloatBitWidth(), 8); }

  Value read(IntegerBuilder &b, Value thread) const {
    return ReadOp::create(b, type, Space::Spill, address(b, thread), offset).getResult(0);
  }

  void write(IntegerBuilder &b, Value thread, Value value) const {
    WriteOp::create(b, Space::Spill, address(b, thread), offset, value);
  }

  Value address(IntegerBuilder &b, Value thread) const {
    if (stride == bytesOf(type))
      return b.mul(thread, stride);
    return b.add(b.mul(b.bitAnd(thread, ~(lanes - 1)), stride),
                 b.mul(b.bitAnd(thread, lanes - 1), bytesOf(type)));
  }
};

class Serializer {
public:
  explicit Serializer(KernelOp kernel)
      : kernel(kernel), threads(kernel.getThreads() * kernel.getCluster()),
        scratchBytes(kernel.getSharedBytes() * kernel.getCluster()) {}

  void run() {
    scratchBytes = emulateCopies(kernel, scratchBytes);
    kernel.walk([&](WriteOp write) { unmask(write); });
    kernel.walk([&](MmaOp mma) { expand(mma); });
    kernel.walk([&](ShuffleOp shuffle) { expand(shuffle); });
    kernel.walk([&](scf::ForOp loop) {
      if (loop.getNumResults() > 0 && hasBarrier(loop))
        carryInSlots(loop);
    });
    split(*kernel.getBody());
    for (scf::ForOp segment : segments)
      importInto(segment);
    for (scf::ForOp segment : segments)
      if (Value guard = guards[segment])
        guardSegment(segment, guard);
    for (scf::ForOp segment : segments)
      segment.walk([&](ThreadIdOp id) { id.replaceAllUsesWith(segment.getInductionVar()); });
    SetVector<Block *> blocks;
    for (scf::ForOp segment : segments)
      blocks.insert(segment->getBlock());
    for (Block *block : blocks)
      nestSegments(*block);
    kernel.setScratchBytes(scratchBytes);
  }

private:
  /// Values that are used together lie together.
  SmallVector<Slot> allocate(TypeRange types) {
    constexpr int64_t kLineBytes = 64;
    int64_t lanes = int64_t(kernel.getLanes());
    int64_t widest = *llvm::max_element(llvm::map_to_vector(types, Slot::bytesOf));
    int64_t stride = widest * int64_t(types.size());
    auto start = int64_t(llvm::alignTo(scratchBytes, kLineBytes));
    // The spare line keeps slots out of each other's sets in the cache.
    scratchBytes = start + threads * stride + kLineBytes;
    SmallVector<Slot> allocated;
    for (Type type : types)
      allocated.push_back(
          {type, start + int64_t(allocated.size()) * lanes * widest, lanes, stride});
    return allocated;
  }

  /// Puts words where the other lanes of the warp can read them.
  SmallVector<Slot> publish(IntegerBuilder &b, Value id, ValueRange words) {
    SmallVector<Slot> published = allocate(words.getTypes());
    for (auto [slot, word] : llvm::zip(published, words))
      slot.write(b, id, word);
    BarrierOp::create(b, Scope::Lanes);
    return published;
  }

  static void unmask(WriteOp write) {
    if (Value mask = write.getMask()) {
      IntegerBuilder b(write.getLoc(), write);
      write.getMaskMutable().clear();
      b.when(mask, [&] { write->moveBefore(b.getBlock(), b.getInsertionPoint()); });
    }
  }

  void expand(ShuffleOp shuffle) {
    IntegerBuilder b(shuffle.getLoc(), shuffle);
    Value id = ThreadIdOp::create(b);
    Value source = b.add(b.bitAnd(id, ~31U), shuffle.getLane());
    for (auto [result, slot] : llvm::zip(shuffle.getReceived(), publish(b, id, shuffle.getWords())))
      result.replaceAllUsesWith(slot.read(b, source));
    shuffle.erase();
  }

  /// The portable twin of mma. Lane 4g + t has bytes 4t to 4t + 3 of each 16 in left rows g and
  /// g + 8 and in right column g. It gets columns 2t and 2t + 1 of those rows.
  void expand(MmaOp mma) {
    IntegerBuilder b(mma.getLoc(), mma);
    Value id = ThreadIdOp::create(b);
    SmallVector<Slot> slots = publish(b, id, mma.getWords().drop_back(4));
    size_t halves = mma.getRightCount();
    Value rowLanes = b.bitAnd(id, ~3U);
    Value columnLanes = b.add(b.bitAnd(id, ~31U), b.mul(b.bitAnd(id, 3), 8));
    auto byte = [&](Value word, unsigned index) {
      return b.bitAnd(b.shiftRight(word, 8 * index), 255);
    };
    mma.replaceAllUsesWith(
        b.loop(b.number(4), 1, mma.getWords().take_back(4), [&](Value t, ValueRange carried) {
          SmallVector<Value> sums(carried);
          for (auto [index, sum] : llvm::enumerate(sums)) {
            for (size_t half = 0; half < halves; ++half) {
              Value left = slots[2 * half + index / 2].read(b, b.add(rowLanes, t));
              Value right =
                  slots[2 * halves + half].read(b, b.add(b.add(columnLanes, t), index % 2 * 4));
              for (unsigned k = 0; k < 4; ++k)
                sum = b.add(sum, b.mul(byte(left, k), byte(right, k)));
            }
          }
          return sums;
        }));
    mma.erase();
  }

  void carryInSlots(scf::ForOp loop) {
    IntegerBuilder b(loop.getLoc(), loop);
    Value id = ThreadIdOp::create(b);
    Operation *yield = loop.getBody()->getTerminator();
    for (auto [initial, carried, next, result, slot] :
         llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs(), yield->getOpOperands(),
                   loop.getResults(), allocate(loop.getResultTypes()))) {
      b.setInsertionPoint(loop);
      slot.write(b, id, initial);
      b.setInsertionPoint(yield);
      slot.write(b, id, next.get());
      b.setInsertionPointToStart(loop.getBody());
      Value current = slot.read(b, id);
      if (!llvm::is_contained(yield->getOperands(), carried))
        rereadable.insert(current);
      carried.replaceAllUsesWith(current);
      b.setInsertionPointAfter(loop);
      Value last = slot.read(b, id);
      result.replaceAllUsesWith(last);
      rereadable.insert(last);
    }
    b.setInsertionPoint(loop);
    auto plain = scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(), loop.getStep());
    yield->erase();
    loop.getInductionVar().replaceAllUsesWith(plain.getInductionVar());
    plain.getBody()->getOperations().splice(plain.getBody()->begin(),
                                            loop.getBody()->getOperations());
    loop.erase();
  }

  static bool isArithmetic(Operation *op) {
    return op->getNumRegions() == 0 && isMemoryEffectFree(op);
  }

  /// Moves what differs between threads into loops, and leaves the rest between them.
  void split(Block &block, Value guard = {}) {
    scf::ForOp segment;
    for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
      if (hasBarrier(&op)) {
        segment = {};
        if (auto branch = dyn_cast<scf::IfOp>(op);
            branch && homes.contains(branch.getCondition())) {
          splitBranchOfWarps(branch);
          continue;
        }
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            split(inner, guard);
        continue;
      }
      bool varies = isa<ThreadIdOp, SwapOp>(op) || !isArithmetic(&op) ||
                    llvm::any_of(op.getOperands(), [&](Value x) { return homes.contains(x); });
      if (!varies) {
        if (segment)
          op.moveBefore(segment);
        continue;
      }
      if (!segment) {
        IntegerBuilder b(op.getLoc(), &op);
        Value start = b.number(0);
        Value end = b.number(threads);
        segment = segments.emplace_back(scf::ForOp::create(b, start, end, b.number(1)));
        markThreadLoop(segment);
        guards[segment] = guard;
      }
      op.moveBefore(segment.getBody()->getTerminator());
      bool repeatable = isArithmetic(&op) && llvm::none_of(op.getOperands(), [&](Value x) {
                          return homes.contains(x) && !recomputable.contains(x);
                        });

      for (Value result : op.getResults()) {
        homes[result] = segment;
        if (repeatable)
          recomputable.insert(result);
      }
    }
  }

  /// A branch that only some warps take holds no wider barrier than theirs, and no other such
  /// branch. Its condition moves into each of its loops over threads.
  void splitBranchOfWarps(scf::IfOp branch) {
    Block &taken = *branch.thenBlock();
    split(taken, branch.getCondition());
    branch->getBlock()->getOperations().splice(branch->getIterator(), taken.getOperations(),
                                               taken.begin(), std::prev(taken.end()));
    branch.erase();
  }

  void guardSegment(scf::ForOp segment, Value guard) {
    Block &body = *segment.getBody();
    auto work = llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
    IntegerBuilder b(segment.getLoc(), &body.front());
    IRMapping imported;
    b.when(import(guard, segment, b, imported), [&] {
      for (Operation *op : work)
        op->moveBefore(b.getBlock(), b.getInsertionPoint());
    });
  }

  void importInto(scf::ForOp segment) {
    IRMapping imported;
    for (Operation &top : llvm::make_early_inc_range(*segment.getBody())) {
      IntegerBuilder b(top.getLoc(), &top);
      top.walk([&](Operation *op) {
        for (OpOperand &operand : op->getOpOperands())
          operand.set(import(operand.get(), segment, b, imported));
      });
    }
  }

  Value import(Value value, scf::ForOp segment, IntegerBuilder &b, IRMapping &imported) {
    scf::ForOp home = homes.lookup(value);
    if (!home || home == segment || imported.contains(value))
      return imported.lookupOrDefault(value);
    Operation *source = value.getDefiningOp();
    if (recomputable.contains(value) || rereadable.contains(value)) {
      for (Value operand : source->getOperands())
        import(operand, segment, b, imported);
      // A later segment may recompute a user of this copy, and then the copy too.
      for (Value copy : b.clone(*source, imported)->getResults()) {
        homes[copy] = segment;
        (rereadable.contains(value) ? rereadable : recomputable).insert(copy);
      }
      return imported.lookup(value);
    }
    auto [slot, isNew] = slots.try_emplace(value);
    if (isNew) {
      IntegerBuilder there(source->getLoc(), source->getNextNode());
      slot->second = allocate(value.getType()).front();
      slot->second.write(there, home.getInductionVar(), value);
    }
    imported.map(value, slot->second.read(b, segment.getInductionVar()));
    return imported.lookup(value);
  }

  /// Finds the stretches of segments that only partial barriers part.
  void nestSegments(Block &block) {
    SmallVector<Operation *> stretch;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      auto barrier = dyn_cast<BarrierOp>(op);
      if (isThreadLoop(&op) || (barrier && barrier.getThreads())) {
        stretch.push_back(&op);
      } else if (!stretch.empty() && isArithmetic(&op) && !op.hasTrait<OpTrait::IsTerminator>()) {
        op.moveBefore(stretch.front());
      } else if (!stretch.empty()) {
        IntegerBuilder b(op.getLoc(), stretch.front());
        nest(std::exchange(stretch, {}), b.number(0), threads);
      }
    }
  }

  /// Runs a stretch for `count` threads from `first` on.
  static void nest(ArrayRef<Operation *> stretch, Value first, int64_t count) {
    if (stretch.empty())
      return;
    auto meeting = [](Operation *op) {
      auto barrier = dyn_cast<BarrierOp>(op);
      return barrier ? int64_t(barrier.getThreads().value_or(0)) : 0;
    };
    const auto *widest =
        llvm::max_element(stretch, [&](auto *x, auto *y) { return meeting(x) < meeting(y); });
    int64_t run = meeting(*widest);
    IntegerBuilder b(stretch.front()->getLoc(), stretch.front());
    if (run == 0) {
      auto segment = cast<scf::ForOp>(stretch.front());
      segment.setLowerBound(first);
      segment.setUpperBound(b.add(first, count));
    } else if (run < count) {
      Value end = b.add(first, count);
      auto runs = scf::ForOp::create(b, first, end, b.number(run));
      for (Operation *op : stretch)
        op->moveBefore(runs.getBody()->getTerminator());
      nest(stretch, runs.getInductionVar(), run);
    } else {
      nest({stretch.begin(), widest}, first, count);
      nest({widest + 1, stretch.end()}, first, count);
    }
  }

  KernelOp kernel;
  int64_t threads;
  int64_t scratchBytes;
  SmallVector<scf::ForOp> segments;
  /// The segment of each value that differs between threads.
  DenseMap<Value, scf::ForOp> homes;
  /// The condition under which a thread takes part in a segment, if there is one.
  DenseMap<Operation *, Value> guards;
  DenseSet<Value> recomputable;
  /// The reads of a loop's slots, which keep their words until the end of a turn.
  DenseSet<Value> rereadable;
  DenseMap<Value, Slot> slots;
};

} // namespace

#define GEN_PASS_DEF_SERIALIZETHREADS
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

struct SerializeThreadsPass : impl::SerializeThreadsBase<SerializeThreadsPass> {
  LogicalResult run(ModuleOp module) override {
    if (settings().target.isCuda())
      return success();
    if (moduleHas<modarith::ModArithDialect>())
      return mustFollow("modarith-lower");
    for (auto kernel : module.getOps<KernelOp>()) {
      if (kernel.getScratchBytes())
        return mustPrecede(getArgument());
      if (!settings().device.overlapsLaunches())
        kernel.walk([](AwaitOp await) { await.erase(); });
      Serializer(kernel).run();
    }
    simplify(module);
    return success();
  }
};

} // namespace
} // namespace ringsmith
