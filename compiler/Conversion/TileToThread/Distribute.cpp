// tile-distribute, which Passes.td describes.
#include "compiler/Conversion/TileToThread/Emission.h"
#include "compiler/Conversion/TileToThread/Facts.h"
#include "compiler/Conversion/TileToThread/Passes.h"
#include "compiler/Conversion/TileToThread/Routines.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

class Distributor {
public:
  Distributor(ProgramOp program, const Settings &settings)
      : program(program), basis(program.getBasis()), settings(settings),
        emission(program, settings), groups(program, emission.variants), kernels(program),
        plan(program.getLoc(), program.getContext()) {
    plan.setInsertionPointToEnd(&dispatchBlock);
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
  SmallVector<Batch, 1> batchesOf(LaunchOp launch) {
    bool isStaged = llvm::any_of(launch.getOps<InstanceOp>(), [&](InstanceOp each) {
      return emission.variants.bodyOf(each).isStaged();
    });
    return isStaged ? batchStagedJobs(emission, groups, launch)
                    : batchLimbJobs(emission, groups, launch, dispatches.size());
  }

  LogicalResult dispatch(const Batch &batch, ArrayRef<int32_t> after) {
    int64_t blocks = 0;
    for (InstanceOp instance : batch.instances)
      if (!emission.variants.bodyOf(instance).getShape().is(ShapeKind::Targets))
        blocks = std::max(blocks, emission.records.blocksOf(instance));
    size_t words = batch.arguments.words.size();
    if (words > RS_FORMAT_MAX_ARGUMENTS ||
        blocks * BodyOp(batch.group->bodies.front()).getCluster() > INT32_MAX)
      return emitError(program.getLoc()) << "an array has too many axes or limbs for one launch";

    KernelOp kernel = kernelFor(*batch.group);
    if (kernel.getSharedBytes() > settings.device.sharedBytes)
      return scheduleError(program, {"passes", "register_bits", "threads", "twiddle_path"})
             << "need " << kernel.getSharedBytes() << " bytes of shared memory, but the device "
             << settings.device.name << " has " << settings.device.sharedBytes;
    kernel.setArgumentCount(std::max<uint64_t>(kernel.getArgumentCount(), words));
    record({kernel,
            {blocks, batch.jobs, 1},
            batch.arguments,
            factsOf(batch.instances, emission.variants, basis, settings)},
           after);
    return success();
  }

  LogicalResult dispatchRoutines(LaunchOp launch, ArrayRef<int32_t> after) {
    Operation &inner = (*launch.getOps<CallOp>().begin()).getBody()->back();
    auto *emitter = dyn_cast_if_present<RoutineEmitter>(inner.getDialect());
    if (!emitter)
      return inner.emitOpError() << "is of a dialect that cannot emit routines";
    std::optional<RoutineEmitter::Dispatch> made =
        emitter->emitLaunch(launch, kernels, emission.records, settings);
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

  KernelOp kernelFor(const KernelGroup &group) {
    KernelOp &kernel = kernelOfGroup[&group];
    if (kernel)
      return kernel;
    BodyOp first = group.bodies.front();
    kernel = kernels.create(kernelNameOf(group.bodies.getArrayRef()),
                            first.getAnyLayout().getThreadCount() / first.getCluster());
    kernel.setCluster(first.getCluster());
    kernel.setAwaits(true);
    if (unsigned lanes = vectorLanesOf(first.getAnyLayout(), settings); lanes > 1)
      kernel.setLanes(lanes);
    for (BodyOp body : group.bodies)
      kernel.setRegisterCap(
          std::max<uint64_t>(kernel.getRegisterCap(), body.getRegisterCap().value_or(0)));
    (first.isStaged() ? emitStagedKernel : emitLimbKernel)(emission, group, kernel);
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
    auto constantBytes = int64_t(emission.records.getConstants().size() * kWordBytes);
    plan.setInsertionPoint(dispatches.front().first);
    int64_t twiddleBytes = emission.twiddles.finish(constantBytes, kernels, plan);
    int64_t workspaceLimbs = (*program.getOps<WorkspaceOp>().begin()).getType().getLimbs();
    auto bodies = llvm::to_vector(moduleOf(program).getOps<BodyOp>());

    ImplicitLocOpBuilder b(program.getLoc(), program);
    modarith::ModuliOp::create(b, asSigned(basis.getModuli()));
    auto op =
        PlanOp::create(b, program.getFunction(), basis, program.getPasses(), program.getSignature(),
                       program.getArithmeticAttr(), asSigned(emission.records.getConstants()),
                       twiddleBytes, workspaceLimbs * basis.getN() * settings.storageBytes,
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
  Emission emission;
  KernelGroups groups;
  Kernels kernels;
  /// The dispatches gather here until all that their plan states is known.
  Block dispatchBlock;
  ImplicitLocOpBuilder plan;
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
