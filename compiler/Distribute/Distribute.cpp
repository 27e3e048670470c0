// Turns bodies into the code of one thread, and launches into dispatches.
//
// A kernel holds the variants of a family of bodies, and each block finds its own among them from
// its job. Words are still without bounds afterwards: what crosses an exchange, a loop or a buffer
// names a channel for the analysis.
#include "compiler/Distribute/Bindings.h"
#include "compiler/Distribute/Body.h"
#include "compiler/Distribute/Facts.h"
#include "compiler/Distribute/Families.h"
#include "compiler/Distribute/Kernel.h"
#include "compiler/Passes/Passes.h"
#include "compiler/Wide/Launch.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

/// Instances whose arguments fit one dispatch.
struct Batch {
  const Family *family;
  SmallVector<InstanceOp> instances = {};
  size_t jobs = 0;

  size_t firstRecordWord() const { return FirstJobWord + llvm::divideCeil(jobs, kJobsPerWord); }
  size_t wordCount() const { return firstRecordWord() + instances.size() * family->recordWords; }
  bool fits() const {
    return instances.size() <= kMaxInstances && wordCount() <= RS_FORMAT_MAX_ARGUMENTS;
  }
};

class Distributor {
public:
  Distributor(ModuleOp module, const Settings &settings)
      : module(module), main(mainOf(module)), settings(settings),
        variants(module, settings.device.hasIfma), families(main, variants), channels(module),
        twiddles(module), records(module, variants, settings.storageBytes),
        plan(main.front().getTerminator()) {
    classes.insert_range(arithmeticOfRows(module));
  }

  LogicalResult run() {
    std::vector<SmallVector<int32_t>> dispatchesOfLaunch;
    for (auto launch : main.getOps<LaunchOp>()) {
      SmallVector<int32_t> after;
      for (int32_t earlier : launch.getAfter().value_or(ArrayRef<int32_t>()))
        after.append(dispatchesOfLaunch[earlier]);
      dispatchesOfLaunch.emplace_back();
      if (wide::holdsRoutines(launch)) {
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
    return Variants::walksLimbs(variants.bodyOf(instance)) ? 1 : instance.getDomain().getLimbs();
  }

  Batch with(Batch batch, InstanceOp instance) const {
    batch.instances.push_back(instance);
    batch.jobs += jobsOf(instance);
    return batch;
  }

  SmallVector<Batch> batchesOf(LaunchOp launch) const {
    SmallVector<Batch> batches;
    for (auto instance : launch.getOps<InstanceOp>()) {
      const Family *family = &families.of(instance);
      auto *batch = llvm::find_if(batches, [&](const Batch &open) {
        return open.family == family && with(open, instance).fits();
      });
      if (batch == batches.end())
        batch = &batches.emplace_back(Batch{family});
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
        jobs.emplace_back(instance.getDomain().getRow() + limb, number << kJobLimbBits | limb);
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
      records.write(instance, batch.family->numberOf(variants.bodyOf(instance)), arguments);
      arguments.padTo(batch.firstRecordWord() + (number + 1) * batch.family->recordWords);
      blocks = std::max(blocks, records.blocksOf(instance));
    }
    if (!batch.fits() || blocks * BodyOp(batch.family->bodies.front()).getCluster() > INT32_MAX)
      return emitError(main.getLoc()) << "an array has too many axes or limbs for one launch";

    func::FuncOp kernel = kernelFor(batch);
    int64_t sharedBytes = integerOf(kernel, kSharedBytes);
    if (sharedBytes > settings.device.sharedBytes)
      return settingsError(module)
             << "the schedule's \"passes\", \"register_bits\", \"threads\" and "
             << "\"twiddle_path\" need " << sharedBytes
             << " bytes of shared memory, but the device " << settings.device.name << " has "
             << settings.device.sharedBytes;
    setInteger(kernel, kArgumentCount,
               std::max(integerOf(kernel, kArgumentCount), int64_t(batch.wordCount())));

    DictionaryAttr facts = factsOf(batch.instances, variants, basisOf(module), settings);
    dispatches.emplace_back(DispatchOp::create(plan, main.getLoc(), kernel.getName(),
                                               {blocks, int64_t(batch.jobs), 1}, arguments.bases,
                                               arguments.words, after, facts),
                            kernel);
    return success();
  }

  LogicalResult dispatchRoutines(LaunchOp launch, ArrayRef<int32_t> after) {
    std::optional<wide::Dispatch> made = wide::emitLaunch(
        launch, "routines_" + std::to_string(dispatches.size()), records, settings);
    if (!made)
      return failure();
    dispatches.emplace_back(DispatchOp::create(plan, main.getLoc(), made->kernel.getName(),
                                               made->grid, made->arguments.bases,
                                               made->arguments.words, after, made->facts),
                            made->kernel);
    return success();
  }

  func::FuncOp kernelFor(const Batch &batch) {
    for (InstanceOp instance : batch.instances) {
      BodyOp body = variants.bodyOf(instance);
      ArrayType domain = instance.getDomain();
      if (needsTwiddles(body))
        for (unsigned row : llvm::seq(domain.getRow(), domain.getRow() + domain.getLimbs()))
          twiddles.needRow(row, variants.arithmeticOf(body, row));
    }
    func::FuncOp &kernel = kernels[batch.family];
    return kernel ? kernel : kernel = emitKernel(*batch.family);
  }

  unsigned classOf(modarith::ArithmeticAttr arithmetic) const {
    return llvm::find(classes, arithmetic) - classes.begin();
  }

  func::FuncOp emitKernel(const Family &family) {
    BodyOp first = family.bodies.front();
    IntegerBuilder b(main.getLoc(), main);
    func::FuncOp kernel = startKernel(b, "kernel_" + std::to_string(kernels.size() - 1),
                                      first.getAnyLayout().getThreadCount() / first.getCluster());
    setInteger(kernel, kCluster, first.getCluster());
    kernel->setAttr(kAwaits, b.getUnitAttr());
    if (unsigned lanes = vectorLanesOf(first.getAnyLayout(), settings); lanes > 1)
      setInteger(kernel, kLanes, lanes);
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
        b.add(b.mul(instance, family.recordWords * kWordBytes), argument(b.number(0), RecordsWord));

    // The key of a variant is its body's number and its class. Surplus blocks match none.
    bool oneClass = Variants::walksLimbs(first) || family.variants.size() == family.bodies.size();
    Value key = b.mul(argument(record, BodyWord), classes.size());
    if (!oneClass) {
      auto rowClasses = llvm::map_to_vector(arithmeticOfRows(module),
                                            [&](auto each) -> uint64_t { return classOf(each); });
      key = b.add(key, b.lookUp(b.add(argument(record, RowWord), limb), rowClasses));
    }
    key = b.select(b.less(BlockIdOp::create(b, 0), argument(record, BlocksWord)), key, UINT32_MAX);

    for (Variant variant : family.variants) {
      size_t own = family.numberOf(variant.body) * classes.size() +
                   (oneClass ? 0 : classOf(variant.arithmetic));
      b.when(b.equal(key, own), [&] {
        Thread thread{b, settings, variants, channels, basisOf(module), variant, record};
        thread.id = ThreadIdOp::create(b);
        thread.limb = limb;
        // In the emulator the blocks of a cluster lie back to back, and each must be aligned.
        raise(kernel, kSharedBytes,
              int64_t(llvm::alignTo(emitBody(thread, twiddles), kVectorBytes)));
        raise(kernel, kRegisterCap, variant.body.getRegisterCap().value_or(0));
      });
    }
    return kernel;
  }

  static void raise(Operation *op, StringRef name, int64_t atLeast) {
    setInteger(op, name, std::max(integerOf(op, name), atLeast));
  }

  void finish() {
    // A kernel takes its arguments by value, so all its launches pass as many.
    for (auto [dispatch, kernel] : dispatches) {
      Arguments arguments{llvm::to_vector(dispatch.getBases()),
                          llvm::to_vector(dispatch.getWords())};
      arguments.padTo(integerOf(kernel, kArgumentCount));
      dispatch.setBases(arguments.bases);
      dispatch.setWords(arguments.words);
    }
    auto constantBytes = int64_t(records.getConstants().size() * kWordBytes);
    plan.setInsertionPoint(dispatches.front().first);
    int64_t twiddleBytes = twiddles.finish(constantBytes, plan);
    module->setAttr(kConstants, plan.getDenseI64ArrayAttr(asSigned(records.getConstants())));
    module->setAttr(modarith::kModuliAttribute,
                    plan.getDenseI64ArrayAttr(asSigned(basisOf(module).getModuli())));
    setInteger(module, kTwiddleBytes, twiddleBytes);
    setInteger(module, kMixes, llvm::count_if(module.getOps<BodyOp>(), Variants::walksLimbs));
    setInteger(module, kTableBytes, constantBytes + twiddleBytes);

    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(main.front())))
      if (!isa<DispatchOp, func::ReturnOp>(op))
        op.erase();
    for (auto body : llvm::make_early_inc_range(module.getOps<BodyOp>()))
      body.erase();
  }

  ModuleOp module;
  func::FuncOp main;
  const Settings &settings;
  Variants variants;
  Families families;
  Channels channels;
  Twiddles twiddles;
  RecordWriter records;
  OpBuilder plan;
  SetVector<modarith::ArithmeticAttr> classes;
  DenseMap<const Family *, func::FuncOp> kernels;
  SmallVector<std::pair<DispatchOp, func::FuncOp>> dispatches;
};

} // namespace

LogicalResult distribute(ModuleOp module, const Settings &settings) {
  // Every bound that is verified from here on rests on this.
  for (auto [arithmetic, q] : llvm::zip(arithmeticOfRows(module), basisOf(module).getModuli()))
    if (!arithmetic.getRules().holds(q))
      return emitError(module.getLoc()) << arithmetic << " does not hold the modulus " << q;
  return Distributor(module, settings).run();
}

} // namespace ringsmith
