// The kernel of a staged mix: it stages the sources of its job, and then walks the job's quads.
#include "compiler/Conversion/TileToThread/Body.h"
#include "compiler/Conversion/TileToThread/Emission.h"
#include "compiler/Conversion/TileToThread/Mix.h"
#include "compiler/Conversion/TileToThread/StagedJobs.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"

using namespace mlir;
using namespace ringsmith::staged;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

constexpr unsigned kTeamThreads = 1U << LayoutAttr::kTeamBits;

/// Shared memory has, for each word of 8 bytes of the sources, each pair of registers and each
/// column, the 16 bytes that a lane supplies to the tensor cores. A quad reads four words at once,
/// so each word starts 32 bytes later among the banks.
struct StagingLayout {
  static constexpr int64_t kPairBytes = kVectorBytes << LayoutAttr::kStagedColumnBits;

  StagingLayout(StagingType type, LayoutAttr layout)
      : perWord(kWordBytes / type.getBytes()), words(type.getWordCount()),
        pairs(layout.getRegisterCount() / 2), wordStride(pairs * kPairBytes + 2 * kVectorBytes) {}

  unsigned perWord, words, pairs;
  int64_t wordStride;
};

class KernelEmitter {
public:
  KernelEmitter(Emission &emission, const KernelGroup &group, KernelOp kernel)
      : emission(emission), group(group), kernel(kernel), b(Kernels::builderIn(kernel)),
        warps(kernel.getThreads() >> LayoutAttr::kLaneBits),
        teams(kernel.getThreads() / kTeamThreads) {}

  void run() {
    job = b.mul(BlockIdOp::create(b, 1), JobWordCount * kWordBytes);
    id = ThreadIdOp::create(b);
    Value record = recordOf(jobWord(InstanceWord));
    b.when(b.less(BlockIdOp::create(b, 0), argumentAt(b, record, BlocksWord)), [&] {
      stageSources();
      AwaitOp::create(b);
      BarrierOp::create(b, Scope::Block);
      for (BodyOp body : group.bodies)
        for (auto deposit : body.getOps<DepositOp>())
          if (deposit.getStaging().getType().isCorrected())
            b.when(b.equal(argumentAt(b, record, BodyWord), group.numberOf(body)),
                   [&] { stageCorrection(body, deposit); });
      b.loop(jobWord(QuadsWord), teams, {}, [&](Value first, ValueRange) {
        convertQuad(teams > 1 ? b.add(first, b.shiftRight(id, LayoutAttr::kTeamBits)) : first);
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

  Value limbOf(Value lane) { return b.bitAnd(lane, (1U << kJobLimbBits) - 1); }

  Value recordOfLane(Value lane) {
    return recordOf(b.bitAnd(b.shiftRight(lane, kJobLimbBits), kMaxStagedInstances - 1));
  }

  Value quadAt(JobWord first, Value number) {
    return argumentAt(b, b.add(jobWord(first), b.mul(number, kWordBytes)), 0, 64);
  }

  Value laneOf(Value quad, Value number) {
    return b.resize(b.shiftRight(quad, b.resize(b.mul(number, 16), 64)), 32);
  }

  Thread threadOf(Variant variant, Value record) {
    return {
        b, emission.settings, emission.variants, emission.channels, emission.basis, variant, record,
        id};
  }

  /// Calls `emit` under a condition for each variant of this shape.
  void forEachVariant(ShapeKind kind, Value key, Value record, Value limb,
                      function_ref<void(Thread &)> emit) {
    for (Variant variant : group.variants) {
      if (!variant.body.getShape().is(kind))
        continue;
      b.when(b.equal(key, emission.keyOf(group, variant)), [&] {
        Thread thread = threadOf(variant, record);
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

  void stageSources() {
    b.loop(jobWord(SlotsWord), warps, {}, [&](Value first, ValueRange) {
      Value slot = b.add(first, b.shiftRight(id, LayoutAttr::kLaneBits));
      Value quad = b.shiftRight(b.min(slot, b.sub(jobWord(SlotsWord), 1)), llvm::Log2_32(kQuad));
      Value lane = laneOf(quadAt(FirstSlotWord, quad), b.bitAnd(slot, kQuad - 1));
      Value record = recordOfLane(lane);
      Value limb = limbOf(lane);
      Value key = b.select(b.less(slot, jobWord(SlotsWord)),
                           emission.emitKey(b, group, record, limb), UINT32_MAX);
      auto deposit = [&](const Thread &thread, DepositOp op, const Registers &words) {
        emitDeposit(thread, op, words, slot);
      };
      forEachVariant(ShapeKind::Sources, key, record, limb, [&](Thread &thread) {
        AwaitOp::create(b);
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
      WriteOp::create(b, Space::Shared, address, pair * StagingLayout::kPairBytes,
                      halvesOf(x, y, type.getBytes()));
    }
  }

  /// Each thread takes some pairs of one column, and puts their correction after the last source.
  void stageCorrection(BodyOp body, DepositOp op) {
    StagingType type = op.getStaging().getType();
    StagingLayout staging(type, layoutOf(op.getValue()));
    Thread thread = threadOf({body, {}}, /*record=*/{});
    auto correctPair = [&](Value pair) {
      Value address =
          b.add(b.mul(pair, StagingLayout::kPairBytes), b.mul(b.bitAnd(id, 31), kVectorBytes));
      SmallVector<Registers> sources;
      for (unsigned word = 0; word * staging.perWord < type.getLimbs(); ++word) {
        ValueRange halves = readStaged(address, word * staging.wordStride);
        auto joined = [&](unsigned r) {
          return b.bitOr(b.resize(halves[r], 64), b.shiftLeft(b.resize(halves[r + 2], 64), 32));
        };
        if (staging.perWord == 1)
          sources.push_back({joined(0), joined(1)});
        else
          sources.append({{halves[0], halves[1]}, {halves[2], halves[3]}});
      }
      sources.truncate(type.getLimbs());
      Registers c = emitCorrection(thread, sources, type.getCorrectionBits(),
                                   jobWord(CorrectionWord), jobWord(CorrectionWeightsWord, 64));
      // The high halves of narrow words are zeros, which fill a word that the correction begins.
      unsigned place = type.getLimbs() % staging.perWord;
      WriteOp::create(b, Space::Shared, address,
                      (staging.words - 1) * staging.wordStride + place * kWordBytes,
                      halvesOf(c[0], c[1], kWordBytes >> place));
    };
    b.loop(b.number(staging.pairs), warps, {}, [&](Value first, ValueRange) {
      Value pair = b.add(first, b.shiftRight(id, LayoutAttr::kLaneBits));
      b.when(b.less(pair, staging.pairs), [&] { correctPair(pair); });
      return SmallVector<Value>();
    });
    BarrierOp::create(b, Scope::Block);
  }

  /// Both low halves, then any high ones.
  Registers halvesOf(Value x, Value y, unsigned bytes) {
    Registers halves;
    for (unsigned low = 0; low < 8 * bytes; low += 32)
      for (Value integer : {x, y})
        halves.push_back(b.resize(b.shiftRight(integer, low), 32));
    return halves;
  }

  ValueRange readStaged(Value address, int64_t offset, unsigned halves = 4) {
    return ReadOp::create(b, SmallVector<Type>(halves, b.getI32Type()), Space::Shared, address,
                          offset)
        .getWords();
  }

  void convertQuad(Value quad) {
    Value word = quadAt(FirstQuadWord, b.min(quad, b.sub(jobWord(QuadsWord), 1)));
    // The tensor cores need every lane, so the choice of variant must be the same in all of them.
    Value first = b.resize(word, 32);
    Value key =
        b.select(b.less(quad, jobWord(QuadsWord)),
                 emission.emitKey(b, group, recordOfLane(first), limbOf(first)), UINT32_MAX);
    Value own = laneOf(word, b.bitAnd(id, kQuad - 1));
    auto mix = [&](const Thread &thread, StagedMixOp op) { return emitMix(thread, op, quad); };
    forEachVariant(ShapeKind::Targets, key, recordOfLane(own), limbOf(own), [&](Thread &thread) {
      thread.active = b.equal(b.bitAnd(own, kSpareLane), 0);
      emitStagedBody(thread, emission.twiddles, {{}, mix});
    });
  }

  Registers emitMix(const Thread &thread, StagedMixOp op, Value quad) {
    StagingLayout staging(op.getStaging().getType(), layoutOf(op));
    Value lane = b.bitAnd(id, kQuad - 1);
    Value column =
        b.mul(b.shiftRight(b.bitAnd(id, kTeamThreads - 1), llvm::Log2_32(kQuad)), kVectorBytes);
    Value lastWord =
        op.getStaging().getType().isCorrected()
            ? b.number(staging.words - 1)
            : b.sub(b.shiftRight(jobWord(SlotsWord), llvm::Log2_32(staging.perWord)), 1);
    ByteSteps steps(staging.words);
    auto sources = [&](unsigned step, unsigned pair) {
      // Beyond the last word the entries are zero, so any that has been written will do.
      Value address =
          b.add(b.mul(b.min(steps.wordOf(b, step, lane), lastWord), staging.wordStride), column);
      if (steps.isShort(step))
        address = b.add(address, b.mul(b.bitAnd(lane, 1), kWordBytes));
      return Registers(
          readStaged(address, pair * StagingLayout::kPairBytes, steps.isShort(step) ? 2 : 4));
    };
    Value block = thread.advance(jobWord(QuadEntriesWord, 64), quad, jobWord(QuadBytesWord, 64));
    ByteSums sums{steps, 2 * staging.pairs, b.add(block, kBiasBytes), sources};
    if (op.getMatrix().getType().getBiased())
      sums.bias = thread.readTable(thread.advance(block, lane, kWordBytes), 0, 1).front();
    return sums.emit(thread, thread.residues);
  }

  Emission &emission;
  const KernelGroup &group;
  KernelOp kernel;
  IntegerBuilder b;
  unsigned warps, teams;
  /// The byte offset of the block's job from the first, and the thread's number.
  Value job, id;
};

} // namespace

void emitStagedKernel(Emission &emission, const KernelGroup &group, KernelOp kernel) {
  KernelEmitter(emission, group, kernel).run();
}

} // namespace ringsmith
