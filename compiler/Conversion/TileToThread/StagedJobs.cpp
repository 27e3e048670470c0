#include "compiler/Conversion/TileToThread/StagedJobs.h"
#include "compiler/Conversion/TileToThread/Emission.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"

using namespace mlir;
using namespace ringsmith::staged;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

struct Limb {
  InstanceOp instance;
  unsigned limb;
  /// That of a target.
  MatrixOp matrix = {};

  unsigned modulusIndex() { return instance.getDomain().getFirstModulus() + limb; }
};

using Quad = SmallVector<Limb, kQuad>;

struct Job {
  StagingType staging;
  unsigned digit;
  SmallVector<Limb, 0> slots;
  SmallVector<Quad, 0> quads = {};

  size_t quadWords() const { return llvm::divideCeil(slots.size(), kQuad) + quads.size(); }
};

/// The limbs that write a staging, and those that read it.
struct Ends {
  SmallVector<Limb, 0> sources, targets;
};

llvm::MapVector<StagingOp, Ends> endsOf(LaunchOp launch, const Variants &variants) {
  llvm::MapVector<StagingOp, Ends> all;
  for (auto instance : launch.getOps<InstanceOp>()) {
    auto add = [&](SmallVectorImpl<Limb> &limbs, MatrixOp matrix) {
      for (unsigned limb = 0; limb < instance.getDomain().getLimbs(); ++limb)
        limbs.push_back({instance, limb, matrix});
    };
    BodyOp body = variants.bodyOf(instance);
    for (auto deposit : body.getOps<DepositOp>())
      add(all[instance.boundTo<StagingOp>(deposit.getStaging())].sources, {});
    for (auto mix : body.getOps<StagedMixOp>())
      add(all[instance.boundTo<StagingOp>(mix.getStaging())].targets,
          instance.boundTo<MatrixOp>(mix.getMatrix()));
  }
  return all;
}

/// A job for each digit, with all its targets. Each quad is full but a variant's last.
void addJobs(StagingType staging, const Ends &ends, const Emission &emission,
             SmallVectorImpl<Job> &jobs) {
  const Variants &variants = emission.variants;
  ArrayRef<uint64_t> moduli = emission.basis.getModuli();
  size_t size = staging.getLimbs();
  for (unsigned digit = 0; digit * size < ends.sources.size(); ++digit) {
    ArrayRef<Limb> sources = ArrayRef(ends.sources).drop_front(digit * size).take_front(size);
    llvm::MapVector<std::pair<BodyOp, Attribute>, SmallVector<Limb>> byVariant;
    for (Limb target : ends.targets) {
      BodyOp body = variants.bodyOf(target.instance);
      if (!target.matrix.getType().getSkipsOwn() || !llvm::any_of(sources, [&](Limb source) {
            return moduli[source.modulusIndex()] == moduli[target.modulusIndex()];
          }))
        byVariant[{body, variants.arithmeticOf(body, target.modulusIndex())}].push_back(target);
    }
    Job job{staging, digit, SmallVector<Limb, 0>(sources)};
    // A slot beyond the last source meets zeros, so any limb will do.
    job.slots.resize(llvm::alignTo(job.slots.size(), kWordBytes / staging.getBytes()),
                     job.slots.back());
    for (ArrayRef<Limb> targets : llvm::make_second_range(byVariant))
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
    parts.append(count, Job{job.staging, job.digit, job.slots});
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
    for (const Limb &source : job.slots)
      instances.insert(source.instance);
    for (const Quad &quad : job.quads)
      for (const Limb &target : quad)
        instances.insert(target.instance);
    quads += job.quadWords();
  }

  size_t numberOf(InstanceOp instance) const {
    return llvm::find(instances, instance) - instances.begin();
  }
  int64_t encode(ArrayRef<Limb> quad) const {
    uint64_t word = 0;
    for (unsigned lane = 0; lane < kQuad; ++lane) {
      const Limb &each = quad[lane % quad.size()];
      word |= (each.limb | numberOf(each.instance) << kJobLimbBits |
               (lane < quad.size() ? 0 : kSpareLane))
              << 16 * lane;
    }
    return int64_t(word);
  }
  size_t firstQuadWord() const { return FirstJobWord + jobs.size() * JobWordCount; }
  bool fits(const KernelGroup &group) const {
    return instances.size() <= kMaxStagedInstances &&
           firstQuadWord() + quads + group.wordsFor(instances.getArrayRef()) <=
               RS_FORMAT_MAX_ARGUMENTS;
  }
};

/// Appends a job, in as many parts as it takes for each to fit a dispatch.
void appendFitting(const Job &job, const KernelGroup &group, SmallVectorImpl<Job> &jobs) {
  JobList alone;
  alone.add(job);
  if (job.quads.size() == 1 || alone.fits(group))
    return jobs.push_back(job);
  for (const Job &half : split(job, 2))
    appendFitting(half, group, jobs);
}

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
      words[lane] = encodeForBytes(matrix.getValue().getBias(limb, job.digit), moduli.back(), rules,
                                   ByteSteps(job.staging.getWordCount()));
    }
    appendByteEntries(words, entries, moduli, rules, job.staging.getBytes());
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
    size_t firstSlot = std::exchange(nextQuad, nextQuad + job->quadWords());
    for (uint64_t word : std::initializer_list<uint64_t>{
             list.numberOf(job->slots.front().instance), job->digit, job->slots.size(),
             firstSlot * kWordBytes, (nextQuad - job->quads.size()) * kWordBytes,
             job->quads.size()})
      arguments.add(int64_t(word));
    Words entries = encodeEntries(*job, emission);
    emission.records.point(entries, arguments);
    arguments.add(int64_t(entries.size() / job->quads.size() * kWordBytes));
    MatrixOp matrix = job->quads.front().front().matrix;
    arguments.add(matrix.getValue().getCorrectionModulus());
    emission.records.point(emission.records.encodeWeights(matrix, /*forBytes=*/false), arguments);
  }
  for (const Job *job : list.jobs) {
    for (size_t first = 0; first < job->slots.size(); first += kQuad)
      arguments.add(list.encode(ArrayRef(job->slots).drop_front(first).take_front(kQuad)));
    for (const Quad &quad : job->quads)
      arguments.add(list.encode(quad));
  }
  emission.writeRecords(group, batch.instances, arguments);
  return batch;
}

} // namespace

SmallVector<Batch, 1> batchStagedJobs(Emission &emission, const KernelGroups &groups,
                                      LaunchOp launch) {
  SmallVector<Job> whole;
  for (auto &[staging, ends] : endsOf(launch, emission.variants))
    addJobs(staging.getType(), ends, emission, whole);
  const KernelGroup &group = groups.of(*launch.getOps<InstanceOp>().begin());
  int64_t blockThreads = BodyOp(group.bodies.front()).getAnyLayout().getThreadCount();
  int64_t threads = 0;
  for (const Job &job : whole)
    threads += emission.records.blocksOf(job.slots.front().instance) * blockThreads;
  // Staging the sources again costs less than leaving a multiprocessor short of the threads that
  // its registers hold.
  int64_t wanted = emission.settings.device.residentThreads();
  SmallVector<Job> jobs;
  for (const Job &job : split(whole, std::max<int64_t>(wanted / std::max<int64_t>(threads, 1), 1)))
    appendFitting(job, group, jobs);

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
