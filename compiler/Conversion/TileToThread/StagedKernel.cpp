// The kernels of staged mixes. Their arguments, in 64-bit words, are
//
//   the address of the tables | the byte offset of the records | jobs | quads | records
//
// A job is one digit of one source instance, with some of the target limbs that it gives. Its
// blocks first stage the digit's limbs, and then take the job's quads in turn. A quad names an
// instance and a limb for each of four lanes, all of one variant.
#include "compiler/Conversion/TileToThread/Body.h"
#include "compiler/Conversion/TileToThread/Emission.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

enum JobWord : uint8_t {
  InstanceWord,
  DigitWord,
  FirstSourceWord,
  SourcesWord,
  SlotsWord,     // the sources, rounded up to fill their last word of 8 bytes
  FirstQuadWord, // a byte offset
  QuadsWord,
  QuadEntriesWord, // the address of the first quad's biases and entries
  QuadBytesWord,   // the distance to those of the next
  JobWordCount
};

/// A lane's 16 bits of a quad are its limb, its instance and this bit, which marks a spare lane.
constexpr unsigned kSpareLane = 1U << 15;
constexpr size_t kMaxStagedInstances = kSpareLane >> kJobLimbBits;
constexpr unsigned kWarps = 4;
/// The biases of a quad come before its entries, which stay aligned to lines.
constexpr unsigned kBiasBytes = 128;

//===----------------------------------------------------------------------===//
// Jobs
//===----------------------------------------------------------------------===//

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
           firstQuadWord() + quads + instances.size() * group.recordWords <=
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
          encodeForBytes(matrix.getValue().getBias(limb, job.digit), moduli.back(), rules);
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

//===----------------------------------------------------------------------===//
// The kernel
//===----------------------------------------------------------------------===//

/// Shared memory has, for each word of 8 bytes of the sources, each pair of registers and each
/// column, the 16 bytes that a lane supplies to the tensor cores. A quad reads four words at once,
/// so each word starts 32 bytes later among the banks.
struct StagingLayout {
  static constexpr int64_t kPairBytes = kVectorBytes << LayoutAttr::kStagedColumnBits;

  StagingLayout(StagingType type, LayoutAttr layout)
      : perWord(kWordBytes / type.getBytes()), words(llvm::divideCeil(type.getLimbs(), perWord)),
        pairs(layout.getRegisterCount() / 2), wordStride(pairs * kPairBytes + 2 * kVectorBytes) {}

  unsigned perWord, words, pairs;
  int64_t wordStride;
};

class KernelEmitter {
public:
  KernelEmitter(Emission &emission, const KernelGroup &group, KernelOp kernel)
      : emission(emission), group(group), kernel(kernel), b(Kernels::builderIn(kernel)) {}

  void run() {
    job = b.mul(BlockIdOp::create(b, 1), JobWordCount * kWordBytes);
    id = ThreadIdOp::create(b);
    Value record = recordOf(jobWord(InstanceWord));
    b.when(b.less(BlockIdOp::create(b, 0), argumentAt(b, record, BlocksWord)), [&] {
      AwaitOp::create(b);
      stageSources(record);
      BarrierOp::create(b, Scope::Block);
      b.loop(jobWord(QuadsWord), 1, {}, [&](Value quad, ValueRange) {
        convertQuad(quad);
        return SmallVector<Value>();
      });
    });
  }

private:
  Value jobWord(JobWord word, unsigned width = 32) {
    return argumentAt(b, job, unsigned(FirstJobWord) + word, width);
  }

  Value recordOf(Value instance) {
    return b.add(b.mul(instance, group.recordWords * kWordBytes),
                 argumentAt(b, b.number(0), RecordsWord));
  }

  /// Calls `emit` under a condition for each variant of this shape.
  void forEachVariant(ShapeKind kind, Value key, Value record, Value limb,
                      function_ref<void(Thread &)> emit) {
    for (Variant variant : group.variants) {
      if (!variant.body.getShape().is(kind))
        continue;
      b.when(b.equal(key, emission.keyOf(group, variant)), [&] {
        Thread thread{
            b,     emission.settings, emission.variants, emission.channels, emission.basis, variant,
            record};
        thread.id = id;
        Value x = BlockIdOp::create(b, 0);
        unsigned tileBits = variant.body.getAnyLayout().getBlocks().size();
        thread.tile = b.bitAnd(x, (1U << tileBits) - 1);
        thread.moveToLimb(limb);
        auto mixes = variant.body.getOps<StagedMixOp>();
        bool hasDigits = !mixes.empty() && (*mixes.begin()).getMatrix().getType().getDigits();
        thread.moveToPolynomial(b.shiftRight(x, tileBits), variant.body.getRank() - hasDigits);
        if (hasDigits)
          thread.axes.push_back(jobWord(DigitWord));
        emit(thread);
      });
    }
  }

  void stageSources(Value record) {
    b.loop(jobWord(SlotsWord), kWarps, {}, [&](Value first, ValueRange) {
      Value slot = b.add(first, b.shiftRight(id, LayoutAttr::kLaneBits));
      // A slot beyond the last source meets zeros, so any limb will do.
      Value limb = b.add(jobWord(FirstSourceWord), b.min(slot, b.sub(jobWord(SourcesWord), 1)));
      Value key = emission.emitKey(b, group, record, limb);
      key = b.select(b.less(slot, jobWord(SlotsWord)), key, UINT32_MAX);
      auto deposit = [&](const Thread &thread, DepositOp op, const Registers &words) {
        emitDeposit(thread, op, words, slot);
      };
      forEachVariant(ShapeKind::Sources, key, record, limb, [&](Thread &thread) {
        emitStagedBody(thread, emission.twiddles, {deposit, {}});
      });
      return SmallVector<Value>();
    });
  }

  void emitDeposit(const Thread &thread, DepositOp op, const Registers &words, Value slot) {
    StagingType type = op.getStaging().getType();
    StagingLayout staging(type, layoutOf(op.getValue()));
    kernel.setSharedBytes(
        std::max<uint64_t>(kernel.getSharedBytes(), staging.words * staging.wordStride));
    Value address =
        b.add(b.mul(b.shiftRight(slot, llvm::Log2_32(staging.perWord)), staging.wordStride),
              b.add(b.mul(b.bitAnd(id, 31), kVectorBytes),
                    b.mul(b.bitAnd(slot, staging.perWord - 1), kWordBytes)));
    for (size_t pair = 0; pair < staging.pairs; ++pair) {
      Value x = thread.residues.toInteger(words[2 * pair], type.getBytes());
      Value y = thread.residues.toInteger(words[2 * pair + 1], type.getBytes());
      Registers halves;
      for (unsigned low = 0; low < 8 * type.getBytes(); low += 32)
        for (Value integer : {x, y})
          halves.push_back(b.resize(b.shiftRight(integer, low), 32));
      WriteOp::create(b, Space::Shared, address, pair * StagingLayout::kPairBytes, halves);
    }
  }

  void convertQuad(Value quad) {
    Value word = argumentAt(b, b.add(jobWord(FirstQuadWord), b.mul(quad, kWordBytes)), 0, 64);
    auto limbOf = [&](Value lane) { return b.bitAnd(lane, (1U << kJobLimbBits) - 1); };
    auto recordOfLane = [&](Value lane) {
      return recordOf(b.bitAnd(b.shiftRight(lane, kJobLimbBits), kMaxStagedInstances - 1));
    };
    // The tensor cores need every lane, so the choice of variant must be the same in all of them.
    Value first = b.resize(word, 32);
    Value key = emission.emitKey(b, group, recordOfLane(first), limbOf(first));
    Value own = b.resize(b.shiftRight(word, b.resize(b.mul(b.bitAnd(id, kQuad - 1), 16), 64)), 32);
    auto mix = [&](const Thread &thread, StagedMixOp op) { return emitMix(thread, op, quad); };
    forEachVariant(ShapeKind::Targets, key, recordOfLane(own), limbOf(own), [&](Thread &thread) {
      thread.active = b.equal(b.bitAnd(own, kSpareLane), 0);
      emitStagedBody(thread, emission.twiddles, {{}, mix});
    });
  }

  Registers emitMix(const Thread &thread, StagedMixOp op, Value quad) {
    StagingLayout staging(op.getStaging().getType(), layoutOf(op));
    Value lane = b.bitAnd(id, kQuad - 1);
    Value column = b.mul(b.shiftRight(id, llvm::Log2_32(kQuad)), kVectorBytes);
    Value lastWord = b.sub(b.shiftRight(jobWord(SlotsWord), llvm::Log2_32(staging.perWord)), 1);
    auto sources = [&](unsigned step, unsigned pair) {
      // Beyond the last word the entries are zero, so any that has been written will do.
      Value address =
          b.add(b.mul(b.min(b.add(lane, step * kQuad), lastWord), staging.wordStride), column);
      return Registers(ReadOp::create(b, SmallVector<Type>(4, b.getI32Type()), Space::Shared,
                                      address, pair * StagingLayout::kPairBytes)
                           .getWords());
    };
    Value block = thread.advance(jobWord(QuadEntriesWord, 64), quad, jobWord(QuadBytesWord, 64));
    ByteSums sums{unsigned(llvm::divideCeil(staging.words, kQuad)), 2 * staging.pairs,
                  b.add(block, kBiasBytes), sources};
    if (op.getMatrix().getType().getBiased())
      sums.bias = thread.readTable(thread.advance(block, lane, kWordBytes), 0, 1).front();
    return sums.emit(thread, thread.residues);
  }

  Emission &emission;
  const KernelGroup &group;
  KernelOp kernel;
  IntegerBuilder b;
  /// The byte offset of the block's job from the first, and the thread's number.
  Value job, id;
};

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

void emitStagedKernel(Emission &emission, const KernelGroup &group, KernelOp kernel) {
  KernelEmitter(emission, group, kernel).run();
}

} // namespace ringsmith
