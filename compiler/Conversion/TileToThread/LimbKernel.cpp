// The kernels in which a block works on one limb, or walks the limbs. Record.h has their arguments.
#include "compiler/Conversion/TileToThread/Body.h"
#include "compiler/Conversion/TileToThread/Emission.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

static unsigned jobsOf(InstanceOp instance, const Variants &variants) {
  return variants.bodyOf(instance).walksLimbs() ? 1 : instance.getModulusIndices().size();
}

static size_t firstRecordWord(int64_t jobs) {
  return FirstJobWord + llvm::divideCeil(jobs, kJobsPerWord);
}

/// Jobs under one modulus run side by side, since they share twiddles. Every other launch runs
/// backwards, and so starts on the limbs that the one before left in the cache. Jobs without a loop
/// are short, and come last to fill the last wave.
static SmallVector<uint16_t> orderJobs(const Batch &batch, const Variants &variants,
                                       bool backwards) {
  SmallVector<std::pair<unsigned, uint16_t>> jobs;
  for (auto [number, each] : llvm::enumerate(batch.instances)) {
    InstanceOp instance = each;
    for (unsigned limb :
         llvm::seq(instance.getSkipped(), instance.getSkipped() + jobsOf(instance, variants)))
      jobs.emplace_back(instance.getDomain().getFirstModulus() + limb,
                        number << kJobLimbBits | limb);
  }
  llvm::sort(jobs);
  if (backwards)
    std::ranges::reverse(jobs);
  auto loops = llvm::map_to_vector(batch.instances, [&](InstanceOp instance) {
    return contains<LoopOp>(variants.bodyOf(instance));
  });
  std::ranges::stable_partition(jobs, [&](auto job) { return loops[job.second >> kJobLimbBits]; });
  return llvm::to_vector(llvm::make_second_range(jobs));
}

SmallVector<Batch, 1> batchLimbJobs(Emission &emission, const KernelGroups &groups, LaunchOp launch,
                                    size_t dispatchesBefore) {
  SmallVector<Batch, 1> batches;
  for (auto instance : launch.getOps<InstanceOp>()) {
    const KernelGroup *group = &groups.of(instance);
    unsigned jobs = jobsOf(instance, emission.variants);
    auto *batch = llvm::find_if(batches, [&](const Batch &open) {
      return open.group == group && open.instances.size() < kMaxInstances &&
             firstRecordWord(open.jobs + jobs) + group->wordsFor(open.instances) +
                     group->wordsFor(instance) <=
                 RS_FORMAT_MAX_ARGUMENTS;
    });
    if (batch == batches.end())
      batch = &batches.emplace_back(Batch{group});
    batch->instances.push_back(instance);
    batch->jobs += jobs;
  }

  for (auto [number, batch] : llvm::enumerate(batches)) {
    Arguments &arguments = batch.arguments;
    arguments.add(0, DispatchOp::kTables);
    arguments.add(int64_t(firstRecordWord(batch.jobs) * kWordBytes));
    arguments.padTo(firstRecordWord(batch.jobs));
    for (auto [index, job] :
         llvm::enumerate(orderJobs(batch, emission.variants, (dispatchesBefore + number) % 2 == 1)))
      arguments.words[FirstJobWord + index / kJobsPerWord] |=
          int64_t(uint64_t(job) << index % kJobsPerWord * 16);
    emission.writeRecords(*batch.group, batch.instances, arguments);
  }
  return batches;
}

void emitLimbKernel(Emission &emission, const KernelGroup &group, KernelOp kernel) {
  IntegerBuilder b = Kernels::builderIn(kernel);
  // Two jobs share 32 bits.
  Value y = BlockIdOp::create(b, 1);
  Value pair = argumentAt(b, b.mul(b.shiftRight(y, 1), 4), FirstJobWord);
  Value job = b.shiftRight(pair, b.mul(b.bitAnd(y, 1), 16));
  Value limb = b.bitAnd(job, (1U << kJobLimbBits) - 1);
  Value instance = b.bitAnd(b.shiftRight(job, kJobLimbBits), kMaxInstances - 1);
  Value record = b.mul(instance, group.recordWords * kWordBytes);
  record = b.add(record, argumentAt(b, b.number(0), RecordsWord));

  // Surplus blocks match no variant.
  Value key = emission.emitKey(b, group, record, limb);
  Value x = BlockIdOp::create(b, 0);
  key = b.select(b.less(x, argumentAt(b, record, BlocksWord)), key, UINT32_MAX);
  for (Variant variant : group.variants) {
    b.when(b.equal(key, emission.keyOf(group, variant)), [&] {
      Thread thread{
          b,     emission.settings, emission.variants, emission.channels, emission.basis, variant,
          record};
      thread.id = ThreadIdOp::create(b);
      thread.limb = limb;
      // In the emulator the blocks of a cluster lie back to back, and each must be aligned.
      uint64_t sharedBytes = llvm::alignTo(emitBody(thread, emission.twiddles), kVectorBytes);
      kernel.setSharedBytes(std::max(kernel.getSharedBytes(), sharedBytes));
    });
  }
}

} // namespace ringsmith
