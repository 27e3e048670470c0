// tile-distribute, which Passes.td describes.
#include "compiler/Conversion/TileToThread/Bindings.h"
#include "compiler/Conversion/TileToThread/Body.h"
#include "compiler/Conversion/TileToThread/Facts.h"
#include "compiler/Conversion/TileToThread/KernelGroups.h"
#include "compiler/Conversion/TileToThread/Passes.h"
#include "compiler/Conversion/TileToThread/Routines.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// Instances whose arguments fit one dispatch.
struct Batch {
  const KernelGroup *group;
  SmallVector<InstanceOp> instances = {};
  size_t jobs = 0;

  size_t firstRecordWord() const { return FirstJobWord + llvm::divideCeil(jobs, kJobsPerWord); }
  size_t wordCount() const { return firstRecordWord() + instances.size() * group->recordWords; }
  bool fits() const {
    return instances.size() <= kMaxInstances && wordCount() <= RS_FORMAT_MAX_ARGUMENTS;
  }
};

class Distributor {
public:
  Distributor(ProgramOp program, const Settings &settings)
      : program(program), basis(program.getBasis()), settings(settings),
        variants(program, settings.device.hasIfma), groups(program, variants),
        channels(moduleOf(program)), twiddles(basis),
        records(basis, variants, settings.storageBytes), kernels(program),
        plan(program.getLoc(), program.getContext()) {
    plan.setInsertionPointToEnd(&dispatchBlock);
    classes.insert_range(arithmeticsIn(program.getArithmeticAttr()));
  }

  LogicalResult run() {
    std::vector<SmallVector<int32_t>> dispatchesOfLaunch;
    for (auto launch : program.getOps<LaunchOp>()) {
      SmallVector<int32_t> after;
      for (int32_t earlier : launch.getAfter().value_or(ArrayRef<int32_t>()))
        after.append(dispatchesOfLaunch[earlier]);
      dispatchesOfLaunch.emplace_back();
      if (!launch.getOps<CallOp>().empty()) {
        dispatchesOfLaunch.back().push_back(int32_t(dispatches.size()));
        if (failed(dispatchRoutines(launch, after)))
          return failure();
      }
      for (const Batch &batch : batchesOf(launch)) {
        dispatchesOfLaunch.back().push_back(int32_t(dispatches.size()));
        if (failed(dispatch(batch, after)))
          return failure();
      }
    }
    finish();
    return success();
  }

private:
  unsigned jobsOf(InstanceOp instance) const {
    return variants.bodyOf(instance).walksLimbs() ? 1 : instance.getDomain().getLimbs();
  }

  Batch with(Batch batch, InstanceOp instance) const {
    batch.instances.push_back(instance);
    batch.jobs += jobsOf(instance);
    return batch;
  }

  SmallVector<Batch> batchesOf(LaunchOp launch) const {
    SmallVector<Batch> batches;
    for (auto instance : launch.getOps<InstanceOp>()) {
      const KernelGroup *group = &groups.of(instance);
      auto *batch = llvm::find_if(batches, [&](const Batch &open) {
        return open.group == group && with(open, instance).fits();
      });
      if (batch == batches.end())
        batch = &batches.emplace_back(Batch{group});
      *batch = with(*batch, instance);
    }
    return batches;
  }

  /// Jobs under one modulus run side by side, since they share twiddles. Every other launch runs
  /// backwards, and so starts on the limbs that the one before left in the cache.
  SmallVector<uint16_t> orderJobs(const Batch &batch) const {
    SmallVector<std::pair<unsigned, uint16_t>> jobs;
    for (auto [number, each] : llvm::enumerate(batch.instances)) {
      InstanceOp instance = each;
      for (unsigned limb = 0; limb < jobsOf(instance); ++limb)
        jobs.emplace_back(instance.getDomain().getFirstModulus() + limb,
                          number << kJobLimbBits | limb);
    }
    llvm::sort(jobs);
    if (dispatches.size() % 2 == 1)
      std::ranges::reverse(jobs);
    return llvm::to_vector(llvm::make_second_range(jobs));
  }

  LogicalResult dispatch(const Batch &batch, ArrayRef<int32_t> after) {
    Arguments arguments;
    arguments.add(0, DispatchOp::kTables);
    arguments.add(int64_t(batch.firstRecordWord() * kWordBytes));
    arguments.padTo(batch.firstRecordWord());
    for (auto [index, job] : llvm::enumerate(orderJobs(batch)))
      arguments.words[FirstJobWord + index / kJobsPerWord] |=
          int64_t(uint64_t(job) << index % kJobsPerWord * 16);

    int64_t blocks = 0;
    for (auto [number, instance] : llvm::enumerate(batch.instances)) {
      records.write(instance, batch.group->numberOf(variants.bodyOf(instance)), arguments);
      arguments.padTo(batch.firstRecordWord() + (number + 1) * batch.group->recordWords);
      blocks = std::max(blocks, records.blocksOf(instance));
    }
    if (!batch.fits() || blocks * BodyOp(batch.group->bodies.front()).getCluster() > INT32_MAX)
      return emitError(program.getLoc()) << "an array has too many axes or limbs for one launch";

    KernelOp kernel = kernelFor(batch);
    if (kernel.getSharedBytes() > settings.device.sharedBytes)
      return scheduleError(program, {"passes", "register_bits", "threads", "twiddle_path"})
             << "need " << kernel.getSharedBytes() << " bytes of shared memory, but the device "
             << settings.device.name << " has " << settings.device.sharedBytes;
    kernel.setArgumentCount(std::max<uint64_t>(kernel.getArgumentCount(), batch.wordCount()));
    record({kernel,
            {blocks, int64_t(batch.jobs), 1},
            arguments,
            factsOf(batch.instances, variants, basis, settings)},
           after);
    return success();
  }

  LogicalResult dispatchRoutines(LaunchOp launch, ArrayRef<int32_t> after) {
    Operation &inner = (*launch.getOps<CallOp>().begin()).getBody()->back();
    auto *emitter = dyn_cast_if_present<RoutineEmitter>(inner.getDialect());
    if (!emitter)
      return inner.emitOpError() << "is of a dialect that cannot emit routines";
    std::optional<RoutineEmitter::Dispatch> made =
        emitter->emitLaunch(launch, kernels, records, settings);
    if (!made)
      return failure();
    record(*made, after);
    return success();
  }

  void record(RoutineEmitter::Dispatch made, ArrayRef<int32_t> after) {
    dispatches.emplace_back(DispatchOp::create(plan, made.kernel.getName(), made.grid,
                                               made.arguments.bases, made.arguments.words, after,
                                               made.facts),
                            made.kernel);
  }

  KernelOp kernelFor(const Batch &batch) {
    for (InstanceOp instance : batch.instances) {
      BodyOp body = variants.bodyOf(instance);
      ArrayType domain = instance.getDomain();
      if (needsTwiddles(body))
        for (unsigned modulusIndex :
             llvm::seq(domain.getFirstModulus(), domain.getFirstModulus() + domain.getLimbs()))
          twiddles.needModulus(modulusIndex, variants.arithmeticOf(body, modulusIndex));
    }
    KernelOp &kernel = kernelOfGroup[batch.group];
    return kernel ? kernel : kernel = emitKernel(*batch.group);
  }

  unsigned classOf(modarith::ArithmeticAttr arithmetic) const {
    return llvm::find(classes, arithmetic) - classes.begin();
  }

  KernelOp emitKernel(const KernelGroup &group) {
    BodyOp first = group.bodies.front();
    KernelOp kernel = kernels.create(kernelNameOf(group.bodies.getArrayRef()),
                                     first.getAnyLayout().getThreadCount() / first.getCluster());
    IntegerBuilder b = Kernels::builderIn(kernel);
    kernel.setCluster(first.getCluster());
    kernel.setAwaits(true);
    if (unsigned lanes = vectorLanesOf(first.getAnyLayout(), settings); lanes > 1)
      kernel.setLanes(lanes);
    auto argument = [&](Value base, unsigned word) -> Value {
      return ArgumentOp::create(b, b.getI32Type(), base, word * kWordBytes);
    };
    // Two jobs share 32 bits.
    Value y = BlockIdOp::create(b, 1);
    Value pair = argument(b.mul(b.shiftRight(y, 1), 4), FirstJobWord);
    Value job = b.shiftRight(pair, b.mul(b.bitAnd(y, 1), 16));
    Value limb = b.bitAnd(job, (1U << kJobLimbBits) - 1);
    Value instance = b.bitAnd(b.shiftRight(job, kJobLimbBits), kMaxInstances - 1);
    Value record =
        b.add(b.mul(instance, group.recordWords * kWordBytes), argument(b.number(0), RecordsWord));

    // The key of a variant is its body's number and its class. Surplus blocks match none.
    bool oneClass = first.walksLimbs() || group.variants.size() == group.bodies.size();
    Value key = b.mul(argument(record, BodyWord), classes.size());
    if (!oneClass) {
      auto classOfModulus =
          llvm::map_to_vector(arithmeticsIn(program.getArithmeticAttr()),
                              [&](auto each) -> uint64_t { return classOf(each); });
      key = b.add(key, b.lookUp(b.add(argument(record, FirstModulusWord), limb), classOfModulus));
    }
    key = b.select(b.less(BlockIdOp::create(b, 0), argument(record, BlocksWord)), key, UINT32_MAX);

    for (Variant variant : group.variants) {
      size_t own = group.numberOf(variant.body) * classes.size() +
                   (oneClass ? 0 : classOf(variant.arithmetic));
      b.when(b.equal(key, own), [&] {
        Thread thread{b, settings, variants, channels, basis, variant, record};
        thread.id = ThreadIdOp::create(b);
        thread.limb = limb;
        // In the emulator the blocks of a cluster lie back to back, and each must be aligned.
        uint64_t sharedBytes = llvm::alignTo(emitBody(thread, twiddles), kVectorBytes);
        kernel.setSharedBytes(std::max(kernel.getSharedBytes(), sharedBytes));
        kernel.setRegisterCap(
            std::max<uint64_t>(kernel.getRegisterCap(), variant.body.getRegisterCap().value_or(0)));
      });
    }
    return kernel;
  }

  void finish() {
    // A kernel takes its arguments by value, so all its launches pass as many.
    for (auto [dispatch, kernel] : dispatches) {
      Arguments arguments{llvm::to_vector(dispatch.getBases()),
                          llvm::to_vector(dispatch.getWords())};
      arguments.padTo(kernel.getArgumentCount());
      dispatch.setBases(arguments.bases);
      dispatch.setWords(arguments.words);
    }
    auto constantBytes = int64_t(records.getConstants().size() * kWordBytes);
    plan.setInsertionPoint(dispatches.front().first);
    int64_t twiddleBytes = twiddles.finish(constantBytes, kernels, plan);
    int64_t workspaceLimbs = (*program.getOps<WorkspaceOp>().begin()).getType().getLimbs();
    auto bodies = llvm::to_vector(moduleOf(program).getOps<BodyOp>());

    ImplicitLocOpBuilder b(program.getLoc(), program);
    modarith::ModuliOp::create(b, asSigned(basis.getModuli()));
    auto op =
        PlanOp::create(b, program.getFunction(), basis, program.getPasses(), program.getSignature(),
                       program.getArithmeticAttr(), asSigned(records.getConstants()), twiddleBytes,
                       workspaceLimbs * basis.getN() * settings.storageBytes,
                       llvm::count_if(bodies, [](BodyOp body) { return body.walksLimbs(); }));
    Block &block = op.getRegion().emplaceBlock();
    block.getOperations().splice(block.end(), dispatchBlock.getOperations());
    program.erase();
    for (BodyOp body : bodies)
      body.erase();
  }

  ProgramOp program;
  BasisAttr basis;
  const Settings &settings;
  Variants variants;
  KernelGroups groups;
  Channels channels;
  Twiddles twiddles;
  RecordWriter records;
  Kernels kernels;
  /// The dispatches gather here until all that their plan states is known.
  Block dispatchBlock;
  ImplicitLocOpBuilder plan;
  SetVector<modarith::ArithmeticAttr> classes;
  DenseMap<const KernelGroup *, KernelOp> kernelOfGroup;
  SmallVector<std::pair<DispatchOp, KernelOp>> dispatches;
};

} // namespace

#define GEN_PASS_DEF_DISTRIBUTE
#include "compiler/Conversion/TileToThread/Passes.h.inc"

namespace {

struct DistributePass : impl::DistributeBase<DistributePass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (!program.getArithmetic())
      return mustFollow("tile-select-arithmetic");
    // Every bound that is verified from here on rests on this.
    for (auto [entry, q] : llvm::zip(program.getArithmeticAttr(), program.getBasis().getModuli()))
      if (auto arithmetic = dyn_cast<modarith::ArithmeticAttr>(entry);
          !arithmetic || !arithmetic.getRules().holds(q))
        return emitError(program.getLoc()) << entry << " does not hold the modulus " << q;
    return Distributor(program, settings()).run();
  }
};

} // namespace
} // namespace ringsmith
