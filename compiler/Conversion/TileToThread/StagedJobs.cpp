#include "compiler/Conversion/TileToThread/StagedJobs.h"
#include "compiler/Conversion/TileToThread/Emission.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"

using namespace mlir;
using namespace ringsmith::staged;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

struct Target {
  InstanceOp instance;
  unsigned limb;
  MatrixOp matrix;
};

using Quad = SmallVector<Target, kQuad>;

struct Job {
  InstanceOp source;
  unsigned digit;
  SmallVector<Quad, 0> quads;
};

template <typename Op>
Op bindingOf(InstanceOp instance) {
  for (Value binding : instance.getBindings())
    if (auto op = binding.getDefiningOp<Op>())
      return op;
  return {};
}

StagingType stagingOf(InstanceOp instance) { return bindingOf<StagingOp>(instance).getType(); }

/// A job for each digit of a source, with all its targets. Each quad is full but a variant's last.
void addJobs(InstanceOp source, const Variants &variants, SmallVectorImpl<Job> &jobs) {
  StagingOp staging = bindingOf<StagingOp>(source);
  unsigned size = staging.getType().getLimbs();
  for (unsigned digit = 0; digit * size < source.getDomain().getLimbs(); ++digit) {
    llvm::MapVector<std::pair<BodyOp, Attribute>, SmallVector<Target>> byVariant;
    for (auto instance : source->getBlock()->getOps<InstanceOp>()) {
      if (instance == source || bindingOf<StagingOp>(instance) != staging)
        continue;
      BodyOp body = variants.bodyOf(instance);
      auto argument = cast<BlockArgument>((*body.getOps<StagedMixOp>().begin()).getMatrix());
      auto matrix = instance.getBindings()[argument.getArgNumber()].getDefiningOp<MatrixOp>();
      ArrayType domain = instance.getDomain();
      for (unsigned limb = 0; limb < domain.getLimbs(); ++limb)
        if (!matrix.getType().getSkipsOwn() || limb / size != digit)
          byVariant[{body, variants.arithmeticOf(body, domain.getFirstModulus() + limb)}].push_back(
              {instance, limb, matrix});
    }
    Job job{source, digit, {}};
    for (ArrayRef<Target> targets : llvm::make_second_range(byVariant))
      for (size_t first = 0; first < targets.size(); first += kQuad)
        job.quads.emplace_back(targets.drop_front(first).take_front(kQuad));
    if (!job.quads.empty())
      jobs.push_back(job);
  }
}

/// Deals each job's quads out to `ways` jobs, all of which stage the sources.
SmallVector<Job> split(ArrayRef<Job> jobs, size_t ways) {
  SmallVector<Job> parts;
  for (const Job &job : jobs) {
    size_t count = std::min(ways, job.quads.size());
    parts.append(count, Job{job.source, job.digit, {}});
    for (auto [number, quad] : llvm::enumerate(job.quads))
      parts[parts.size() - count + number % count].quads.push_back(quad);
  }
  return parts;
}

/// The jobs of one dispatch, and the instances that they name.
struct JobList {
  SmallVector<const Job *> jobs;
  SetVector<InstanceOp> instances;
  size_t quads = 0;

  void add(const Job &job) {
    jobs.push_back(&job);
    instances.insert(job.source);
    for (const Quad &quad : job.quads)
      for (const Target &target : quad)
        instances.insert(target.instance);
    quads += job.quads.size();
  }

  size_t numberOf(InstanceOp instance) const {
    return llvm::find(instances, instance) - instances.begin();
  }
  size_t firstQuadWord() const { return FirstJobWord + jobs.size() * JobWordCount; }
  bool fits(const KernelGroup &group) const {
    return instances.size() <= kMaxStagedInstances &&
           firstQuadWord() + quads + group.wordsFor(instances.getArrayRef()) <=
               RS_FORMAT_MAX_ARGUMENTS;
  }
};

/// The biases and entries of a job's quads, each padded to the size of the largest.
Words encodeEntries(const Job &job, const Emission &emission) {
  SmallVector<Words> blocks;
  for (const Quad &quad : job.quads) {
    Words &words = blocks.emplace_back(kBiasBytes / kWordBytes, 0);
    SmallVector<Words> entries;
    Words moduli;
    modarith::Arithmetic rules;
    for (unsigned lane = 0; lane < kQuad; ++lane) {
      auto [instance, limb, matrix] = quad[lane % quad.size()];
      unsigned index = instance.getDomain().getFirstModulus() + limb;
      rules = emission.arithmetics[index].getRules();
      moduli.push_back(emission.basis.getModuli()[index]);
      entries.push_back(entriesOf(matrix, limb, job.digit));
      words[lane] =
          encodeForBytes(matrix.getValue().getBias(limb, job.digit), moduli.back(), rules,
                         byteStepsOf(entries.back().size(), stagingOf(job.source).getBytes()));
    }
    appendByteEntries(words, entries, moduli, rules, stagingOf(job.source).getBytes());
  }
  size_t size =
      llvm::max_element(blocks, [](auto &x, auto &y) { return x.size() < y.size(); })->size();
  Words all;
  for (Words &words : blocks) {
    words.resize(size, 0);
    all.append(words);
  }
  return all;
}

Batch batchOf(const JobList &list, const KernelGroup &group, Emission &emission) {
  Batch batch{&group, llvm::to_vector(list.instances), int64_t(list.jobs.size())};
  Arguments &arguments = batch.arguments;
  arguments.add(0, DispatchOp::kTables);
  arguments.add(int64_t((list.firstQuadWord() + list.quads) * kWordBytes));
  size_t nextQuad = list.firstQuadWord();
  for (const Job *job : list.jobs) {
    StagingType staging = stagingOf(job->source);
    unsigned first = job->digit * staging.getLimbs();
    unsigned sources =
        std::min(staging.getLimbs(), InstanceOp(job->source).getDomain().getLimbs() - first);
    for (uint64_t word :
         std::initializer_list<uint64_t>{list.numberOf(job->source), job->digit, first, sources,
                                         llvm::alignTo(sources, kWordBytes / staging.getBytes()),
                                         nextQuad * kWordBytes, job->quads.size()})
      arguments.add(int64_t(word));
    Words entries = encodeEntries(*job, emission);
    emission.records.point(entries, arguments);
    arguments.add(int64_t(entries.size() / job->quads.size() * kWordBytes));
    nextQuad += job->quads.size();
  }
  for (const Job *job : list.jobs) {
    for (const Quad &quad : job->quads) {
      uint64_t word = 0;
      for (unsigned lane = 0; lane < kQuad; ++lane) {
        const Target &target = quad[lane % quad.size()];
        word |= (target.limb | list.numberOf(target.instance) << kJobLimbBits |
                 (lane < quad.size() ? 0 : kSpareLane))
                << 16 * lane;
      }
      arguments.add(int64_t(word));
    }
  }
  emission.writeRecords(group, batch.instances, arguments);
  return batch;
}

} // namespace

SmallVector<Batch, 1> batchStagedJobs(Emission &emission, const KernelGroups &groups,
                                      LaunchOp launch) {
  SmallVector<Job> whole;
  int64_t blocks = 0;
  for (auto instance : launch.getOps<InstanceOp>()) {
    if (!emission.variants.bodyOf(instance).getShape().is(ShapeKind::Sources))
      continue;
    size_t before = whole.size();
    addJobs(instance, emission.variants, whole);
    blocks += emission.records.blocksOf(instance) * int64_t(whole.size() - before);
  }
  // Staging the sources again costs less than leaving a multiprocessor short of the four blocks
  // that its registers hold.
  int64_t wanted = 4 * int64_t(emission.settings.device.multiprocessors);
  SmallVector<Job> jobs = split(whole, std::max<int64_t>(wanted / std::max<int64_t>(blocks, 1), 1));

  const KernelGroup &group = groups.of(*launch.getOps<InstanceOp>().begin());
  SmallVector<Batch, 1> batches;
  JobList list;
  for (const Job &job : jobs) {
    JobList longer = list;
    longer.add(job);
    if (!list.jobs.empty() && !longer.fits(group)) {
      batches.push_back(batchOf(std::exchange(list, {}), group, emission));
      list.add(job);
    } else {
      list = longer;
    }
  }
  batches.push_back(batchOf(list, group, emission));
  return batches;
}

} // namespace ringsmith
