// tile-distribute, which Passes.td describes.
#include "compiler/Conversion/TileToThread/DispatchList.h"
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
        emission(program, settings), groups(program, emission.variants), kernels(program) {}

  LogicalResult run() {
    for (auto each : moduleOf(program).getOps<ProgramOp>()) {
      list = &lists.try_emplace(each).first->second;
      if (failed(dispatchAll(each)))
        return failure();
    }
    finish();
    return success();
  }

private:
  LogicalResult dispatchAll(ProgramOp current) {
    // For each launch, the dispatches that end it.
    std::vector<SmallVector<int32_t>> endsOfLaunch;
    for (auto launch : current.getOps<LaunchOp>()) {
      SmallVector<int32_t> after;
      for (int32_t earlier : launch.getAfter().value_or(ArrayRef<int32_t>()))
        after.append(endsOfLaunch[earlier]);
      SmallVector<int32_t> &ends = endsOfLaunch.emplace_back();
      auto calls = llvm::to_vector(launch.getOps<CallOp>());
      if (!calls.empty() && calls.front().getCallee()) {
        if (failed(dispatchCalls(calls, ends = after)))
          return failure();
      } else if (!calls.empty()) {
        ends.push_back(list->size());
        if (failed(dispatchRoutines(launch, after)))
          return failure();
      }
      for (const Batch &batch : batchesOf(launch)) {
        ends.push_back(list->size());
        if (failed(dispatch(batch, after)))
          return failure();
      }
    }
    return success();
  }

  /// The calls share their workspace, so each waits for the one before, and the first for `ends`.
  LogicalResult dispatchCalls(ArrayRef<CallOp> calls, SmallVector<int32_t> &ends) {
    for (CallOp call : calls) {
      const DispatchList &callee = lists.at(call.getProgram());
      if (list->size() + callee.size() > DispatchList::kMaxSize)
        return emitError(call.getLoc())
               << "with this call the program has more than " << DispatchList::kMaxSize
               << " launches; compile it in parts";
      Arguments buffers;
      for (Value view : call.getInputs())
        emission.records.writeView(view.getDefiningOp<ViewOp>(), buffers);
      emission.records.writeView(call.getOutput().getDefiningOp<ViewOp>(), buffers);
      ends = list->addCall(call.getCalleeAttr(), callee, buffers, ends);
    }
    return success();
  }

  SmallVector<Batch, 1> batchesOf(LaunchOp launch) {
    bool isStaged = llvm::any_of(launch.getOps<InstanceOp>(), [&](InstanceOp each) {
      return emission.variants.bodyOf(each).isStaged();
    });
    return isStaged ? batchStagedJobs(emission, groups, launch)
                    : batchLimbJobs(emission, groups, launch, list->size());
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

    if (!llvm::all_equal(llvm::map_range(batch.group->bodies, [](BodyOp body) {
          return std::pair(body.getAnyLayout().getThreadCount(), body.getCluster());
        })))
      return emitError(program.getLoc()) << "the bodies of a kernel disagree on its threads";

    KernelOp kernel = kernelFor(*batch.group);
    if (kernel.getSharedBytes() > settings.device.sharedBytes)
      return scheduleError(program, {"passes", "register_bits", "threads", "twiddle_path", "loads",
                                     "kernels"})
             << "need " << kernel.getSharedBytes() << " bytes of shared memory, but the device "
             << settings.device.name << " has " << settings.device.sharedBytes;
    kernel.setArgumentCount(std::max<uint64_t>(kernel.getArgumentCount(), words));
    list->add({kernel,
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
    list->add(*made, after);
    return success();
  }

  KernelOp kernelFor(const KernelGroup &group) {
    KernelOp &kernel = kernelOfGroup[&group];
    if (kernel)
      return kernel;
    BodyOp first = group.bodies.front();
    kernel = kernels.create(first.getKernelAttr(),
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
    // The dispatches gather here until all that their plan states is known.
    Block dispatchBlock;
    ImplicitLocOpBuilder plan(program.getLoc(), program.getContext());
    plan.setInsertionPointToEnd(&dispatchBlock);
    auto constantBytes = int64_t(emission.records.getConstants().size() * kWordBytes);
    int64_t twiddleBytes = emission.twiddles.finish(constantBytes, kernels, plan);
    list->emit(plan);
    int64_t workspaceLimbs = workspaceLimbsOf(program);
    auto bodies = llvm::to_vector(moduleOf(program).getOps<BodyOp>());

    ImplicitLocOpBuilder b(program.getLoc(), program);
    modarith::ModuliOp::create(b, asSigned(basis.getModuli()));
    unsigned mixes = 0;
    for (BodyOp body : bodies)
      if (std::optional<unsigned> number = body.getMixNumber())
        mixes = std::max(mixes, *number + 1);
    auto op = PlanOp::create(
        b, program.getFunction(), basis, program.getPasses(), program.getSignature(),
        program.getArithmeticAttr(), asSigned(emission.records.getConstants()), twiddleBytes,
        workspaceLimbs * basis.getN() * settings.storageBytes, mixes, list->getCalls());
    Block &block = op.getRegion().emplaceBlock();
    block.getOperations().splice(block.end(), dispatchBlock.getOperations());
    for (auto each : llvm::to_vector(moduleOf(program).getOps<ProgramOp>()))
      each.erase();
    for (BodyOp body : bodies)
      body.erase();
  }

  ProgramOp program;
  BasisAttr basis;
  const Settings &settings;
  Emission emission;
  KernelGroups groups;
  Kernels kernels;
  DenseMap<const KernelGroup *, KernelOp> kernelOfGroup;
  std::map<Operation *, DispatchList> lists;
  /// That of the program at hand, which in the end is the main one.
  DispatchList *list = nullptr;
};

} // namespace

#define GEN_PASS_DEF_DISTRIBUTE
#include "compiler/Conversion/TileToThread/Passes.h.inc"

namespace {

struct DistributePass : impl::DistributeBase<DistributePass> {
  LogicalResult runOnProgram(ProgramOp program) override {
    if (!program.getArithmetic())
      return mustFollow("tile-select-arithmetic");
    for (auto body : getOperation().getOps<BodyOp>()) {
      if (!body.getKernel())
        return mustFollow("tile-form-kernels");
      if (settings().device.isGpu() &&
          contains<ExchangeOp>(body, [](ExchangeOp op) { return !op.getShuffles(); }))
        return mustFollow("tile-lower-exchanges");
      if (contains<GetOp>(body, [](GetOp get) { return !isa<SyncOp>(get->getPrevNode()); }))
        return mustFollow("tile-place-barriers");
    }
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
