#include "compiler/Transforms/Thread/EmulatedCopies.h"
#include "compiler/Support/Integers.h"
#include "compiler/Support/Program.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {
namespace {

/// Words on their way lie in a second image of shared memory. After that image, each thread counts
/// the groups that it has started and that have arrived, and has a ring of their targets and sizes.
class CopyQueue {
public:
  CopyQueue(KernelOp kernel, int64_t start)
      : b(kernel.getLoc(), &kernel.getBody()->front()), image(start),
        states(start + int64_t(kernel.getSharedBytes())), threads(int64_t(kernel.getThreads())) {
    write(Started, b.number(0));
    write(Arrived, b.number(0));
  }

  int64_t end() const { return states + threads * kStateBytes; }

  void replace(CopyOp copy) {
    b.setInsertionPoint(copy);
    for (auto [index, offset] : llvm::enumerate(copy.getOffsets())) {
      int64_t step = int64_t(index) * threads * CopyOp::kBytes;
      WriteOp::create(b, Space::Spill, copy.getTarget(), image + step,
                      readWords(Space::Global, copy.getSource(), offset));
      WriteOp::create(b, Space::Shared, copy.getTarget(), step, SmallVector<Value>(4, b.number(0)));
    }
    Value group = read(Started);
    write(Targets, copy.getTarget(), group);
    write(Sizes, b.number(copy.getOffsets().size()), group);
    write(Started, b.add(group, 1));
    copy.erase();
  }

  void replace(AwaitCopiesOp await) {
    b.setInsertionPoint(await);
    Value first = read(Arrived);
    Value open = b.sub(read(Started), first);
    Value count = b.sub(open, b.min(open, await.getPending()));
    b.loop(count, 1, {}, [&](Value number, ValueRange) {
      Value group = b.add(first, number);
      b.loop(read(Sizes, group), 1, {}, [&](Value index, ValueRange) {
        Value target = b.add(read(Targets, group), b.mul(index, threads * CopyOp::kBytes));
        WriteOp::create(b, Space::Shared, target, 0, readWords(Space::Spill, target, image));
        return SmallVector<Value>();
      });
      return SmallVector<Value>();
    });
    write(Arrived, b.add(first, count));
    await.erase();
  }

private:
  /// The loads after a loop may start as many groups again as the loop has left open.
  static constexpr unsigned kRing = 2 * CopyOp::kMaxPending;
  enum Field : uint8_t { Started, Arrived, Targets, Sizes = Targets + kRing };
  static constexpr int64_t kStateBytes = int64_t(4) * (Sizes + kRing);

  ValueRange readWords(Space space, Value address, int64_t offset) {
    return ReadOp::create(b, SmallVector<Type>(4, b.getI32Type()), space, address, offset)
        .getWords();
  }

  Value address(Field field, Value group) {
    Value word = b.add(group ? b.bitAnd(group, kRing - 1) : b.number(0), unsigned(field));
    return b.add(b.mul(ThreadIdOp::create(b), kStateBytes), b.mul(word, 4));
  }

  Value read(Field field, Value group = {}) {
    return ReadOp::create(b, b.getI32Type(), Space::Spill, address(field, group), states)
        .getResult(0);
  }

  void write(Field field, Value value, Value group = {}) {
    WriteOp::create(b, Space::Spill, address(field, group), states, value);
  }

  IntegerBuilder b;
  int64_t image, states, threads;
};

} // namespace

int64_t emulateCopies(KernelOp kernel, int64_t start) {
  if (!contains<CopyOp>(kernel))
    return start;
  CopyQueue queue(kernel, start);
  kernel.walk([&](CopyOp copy) { queue.replace(copy); });
  kernel.walk([&](AwaitCopiesOp await) { queue.replace(await); });
  return queue.end();
}

} // namespace ringsmith
