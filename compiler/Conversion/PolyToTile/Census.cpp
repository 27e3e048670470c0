#include "compiler/Conversion/PolyToTile/Census.h"

using namespace mlir;

namespace ringsmith {

using poly::PolyType;

Census::Census(ArrayRef<func::FuncOp> functions) {
  for (func::FuncOp function : llvm::reverse(functions))
    add(function);
  // Buffers are measured in limbs, so a program without polynomials takes the smallest ring.
  if (rings.empty())
    rings.push_back(poly::RingAttr::get(functions.front()->getContext(), poly::RingAttr::kMinDegree,
                                        97, {}, false));
}

void Census::add(func::FuncOp source) {
  auto inMemory =
      llvm::to_vector(llvm::concat<const Type>(source.getArgumentTypes(), source.getResultTypes()));
  // The operands of repeats are of a smaller degree, and take little memory.
  uint64_t n = 0;
  for (Type type : llvm::make_filter_range(inMemory, llvm::IsaPred<PolyType>))
    n = std::max(n, cast<PolyType>(type).getRing().getN());
  auto isShort = [&](Type type) {
    return isa<PolyType>(type) && cast<PolyType>(type).getRing().getN() < n;
  };
  for (auto routine : source.getOps<poly::RoutineOp>())
    llvm::append_range(inMemory, routine->getOperandTypes());
  llvm::erase_if(inMemory, isShort);
  for (Type type : llvm::make_filter_range(inMemory, llvm::IsaPred<PolyType>)) {
    auto operand = cast<PolyType>(type);
    rings.push_back(operand.getRing());
    largestArray =
        std::max(largestArray, llvm::product_of(operand.getShape()) * operand.getLimbCount());
  }
  for (Operation &op : source.front().without_terminator()) {
    if (poly::isPoly(op.getResult(0)) && !isShort(op.getResult(0).getType()))
      rings.push_back(poly::typeOf(op.getResult(0)).getRing());
    multiplies |= isa<poly::MulOp, poly::SumOp>(op);
    onlyTransforms &= isa<poly::NttOp, poly::InttOp>(op);
  }
  for (auto raise : source.getOps<poly::RaiseDigitsOp>()) {
    digitSize = std::max<unsigned>(
        digitSize, std::min<uint64_t>(raise.getSize(), raise.getInput().getType().getLimbCount()));
    digits = std::max(digits, raise.getType().getShape().back());
  }
}

SmallVector<int32_t> Census::choosePasses(const Settings &settings) const {
  const Device &device = settings.device;
  auto logN = int32_t(llvm::Log2_64(rings.front().getN()));
  // A CPU's block is a whole limb, which its caches take in parts.
  if (!device.isGpu())
    return {logN};
  // One pass gives a limb one block. 2^12 words are 32 KiB of shared memory, which leaves room for
  // several blocks, if the array has limbs enough for two on each multiprocessor. Up to 2^9 words a
  // second pass could not make blocks of more than one warp.
  if (logN <= (largestArray >= 2 * int64_t(device.multiprocessors) ? 12 : 9))
    return {logN};
  // Short columns make small blocks, and rows of up to 512 words need few barriers across a block.
  int32_t rows = logN >= 16 ? 9 : std::clamp(logN - 4, 6, 8);
  // A schedule's entries for each pass are meant for those passes.
  if (settings.schedule.hasPerPassEntries())
    return {logN - rows, rows};

  // Narrow transforms far beyond the cache wait on memory, which a cluster of up to eight blocks
  // crosses only once.
  int64_t mebibytes = largestArray * settings.storageBytes << logN >> 20;
  if (onlyTransforms && settings.storageBytes == 4 &&
      mebibytes > 2 * int64_t(device.cacheMebibytes) &&
      device.architecture >= Device::kFirstWithClusters &&
      logN <= int(Device::kBlockOfClusterBits) + 3)
    return {logN};
  // Columns that one thread holds let a hybrid key switch stage its mixes. That saves four
  // launches, which pays unless a row needs more than 512 threads of 8 words. Long rows of 8-byte
  // words are so much slower that only the traffic of three digits makes up for them.
  int32_t columns = logN >= 16 && settings.storageBytes == 4 ? 5 : 4;
  SmallVector<int32_t> staged = {columns, logN - columns};
  if (digitSize > settings.fusedMixTerms() &&
      staged[1] <= (settings.storageBytes == 4 || digits >= 3 ? 12 : 9) &&
      settings.canStage(staged, digitSize, 8 * settings.storageBytes))
    return staged;
  // Without products a thread has the registers for a longer row, and columns save an exchange.
  if (!multiplies && logN >= 16 && mebibytes <= device.cacheMebibytes / 2 && largestArray >= 8)
    ++rows;
  return {logN - rows, rows};
}

} // namespace ringsmith
