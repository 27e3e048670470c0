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

namespace {

struct Job {
  unsigned modulusIndex, instance, limb;
  /// Where it stands among the jobs of its machine word, from 0 to 1.
  double place = 0;
};

} // namespace

/// Deals the jobs of each machine word evenly over a launch. Blocks in a slow word, which wait for
/// the multipliers, then share a multiprocessor with blocks that wait for memory.
static void interleaveWords(MutableArrayRef<Job> jobs, const Variants &variants) {
  auto wordOf = [&](const Job &job) {
    return variants.arithmeticOfModulus(job.modulusIndex).getRules().width;
  };
  DenseMap<unsigned, unsigned> counts;
  for (Job &job : jobs)
    job.place = counts[wordOf(job)]++ + 0.5;
  for (Job &job : jobs)
    job.place /= counts[wordOf(job)];
  std::ranges::stable_sort(jobs, {}, &Job::place);
}

/// Jobs under one modulus run side by side, since they share twiddles. Every other launch runs
/// backwards, and so starts on the limbs that the one before left in the cache. Jobs without a loop
/// are short, and come last to fill the last wave.
static SmallVector<Job> orderJobs(const Batch &batch, const Emission &emission, bool backwards) {
  const Variants &variants = emission.variants;
  SmallVector<Job> jobs;
  int64_t threads = 0;
  for (auto [number, each] : llvm::enumerate(batch.instances)) {
    InstanceOp instance = each;
    unsigned count = jobsOf(instance, variants);
    for (unsigned limb : llvm::seq(instance.getSkipped(), instance.getSkipped() + count))
      jobs.push_back({instance.getDomain().getFirstModulus() + limb, unsigned(number), limb});
    threads += count * emission.records.blocksOf(instance) *
               variants.bodyOf(instance).getAnyLayout().getThreadCount();
  }
  std::ranges::stable_sort(jobs, {}, &Job::modulusIndex);
  // In a launch that the GPU holds all at once, the order decides only which blocks start last.
  const Device &device = emission.settings.device;
  if (device.isGpu() && threads >= device.mostThreads())
    interleaveWords(jobs, variants);
  if (backwards)
    std::ranges::reverse(jobs);
  auto loops = llvm::map_to_vector(batch.instances, [&](InstanceOp instance) {
    return contains<LoopOp>(variants.bodyOf(instance));
  });
  std::ranges::stable_partition(jobs, [&](const Job &job) { return loops[job.instance]; });
  return jobs;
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
         llvm::enumerate(orderJobs(batch, emission, (dispatchesBefore + number) % 2 == 1)))
      arguments.words[FirstJobWord + index / kJobsPerWord] |=
          int64_t(uint64_t(job.instance << kJobLimbBits | job.limb) << index % kJobsPerWord * 16);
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
