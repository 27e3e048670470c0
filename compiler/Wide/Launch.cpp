#include "compiler/Wide/Launch.h"
#include "compiler/Distribute/Kernel.h"
#include "compiler/Distribute/Record.h"
#include "compiler/Wide/Job.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

SmallVector<Job> jobsOf(tile::LaunchOp launch) {
  SmallVector<Job> jobs;
  for (auto call : launch.getOps<CallOp>()) {
    Value result = Job{call, {}}.getResult();
    auto concat = result.getDefiningOp<ConcatOp>();
    if (!concat) {
      jobs.push_back({call, result});
      continue;
    }
    int64_t first = 0;
    for (Value part : concat.getInputs()) {
      jobs.push_back({call, part, first});
      first += intOf(part).getShape()[concat.getAxis()];
    }
  }
  return jobs;
}

bool carries(const Job &job) {
  return isa_and_nonnull<CarryOp, SurveyOp>(job.value.getDefiningOp());
}

/// Emits the case that `number` names, among `count` from `first` on. A row of conditions would do
/// too, but ptxas turns that into more predicates than the constant-time check can follow.
void emitCases(IntegerBuilder &b, Value number, size_t first, size_t count,
               function_ref<void(size_t)> emitCase) {
  if (count == 1)
    return emitCase(first);
  size_t half = count / 2;
  auto branch = scf::IfOp::create(b, b.less(number, first + half), /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  emitCases(b, number, first, half, emitCase);
  b.setInsertionPointToStart(branch.elseBlock());
  emitCases(b, number, first + half, count - half, emitCase);
}

/// What was fused into a routine.
std::string describe(CallOp call, bool usesTensorCores) {
  SetVector<StringRef> names;
  for (Operation &op : call.getBody()->without_terminator())
    if (!isa<ConstantOp, ViewOp>(op))
      names.insert(isa<LiftOp>(op) && usesTensorCores ? "lift on tensor cores"
                                                      : op.getName().stripDialect());
  return names.empty() ? "copy" : llvm::join(names, ", ");
}

/// About how many products of digits an operation takes.
double productsOf(Operation *op) {
  auto digits = [](Value x) {
    return std::ceil(double(intOf(x).getBits()) / NumberBuilder::kMaxRadix);
  };
  if (auto lift = dyn_cast<LiftOp>(op))
    return double(lift.getType().getSize()) * digits(lift) * 2 *
           lift.getInput().getType().getLimbCount();
  if (auto mul = dyn_cast<MulOp>(op))
    return double(mul.getType().getSize()) * digits(mul.getLhs()) * digits(mul.getRhs());
  return 0;
}

int64_t bytesOf(Value array) {
  if (isInt(array))
    return intOf(array).getSize() * intOf(array).getWordCount() * kWordBytes;
  poly::PolyType type = poly::typeOf(array);
  return llvm::product_of(type.getShape()) * type.getLimbCount() * int64_t(type.getRing().getN()) *
         kWordBytes;
}

/// Of an operand that has only views, no more is read than they show.
int64_t bytesMovedBy(CallOp call) {
  int64_t bytes = bytesOf(call.getBody()->getTerminator()->getOperand(0));
  for (Value operand : call.getBody()->getArguments()) {
    int64_t shown = 0;
    for (Operation *user : operand.getUsers())
      shown += bytesOf(isa<ViewOp>(user) ? user->getResult(0) : operand);
    bytes += std::min(shown, bytesOf(operand));
  }
  return bytes;
}

DictionaryAttr factsOf(tile::LaunchOp launch, func::FuncOp kernel, const Settings &settings) {
  bool usesTensorCores =
      kernel.walk([](tile::MmaOp) { return WalkResult::interrupt(); }).wasInterrupted();
  Builder b(launch);
  SetVector<Attribute> operations;
  int64_t bytes = 0;
  double work = 0;
  for (auto call : launch.getOps<CallOp>()) {
    operations.insert(b.getStringAttr(describe(call, usesTensorCores)));
    bytes += bytesMovedBy(call);
    for (Operation &op : *call.getBody())
      work += productsOf(&op);
  }
  const Device &device = settings.device;
  Attribute floor = b.getF64FloatAttr(device.floorMicroseconds(work, double(bytes)));
  return b.getDictionaryAttr({
      {"operations", b.getArrayAttr(operations.getArrayRef())},
      {"arithmetic", b.getStrArrayAttr({"integers"})},
      {"pass", b.getUnitAttr()},
      {"butterflies", b.getI64IntegerAttr(0)},
      {"bytes", b.getI64IntegerAttr(bytes)},
      {"work", b.getI64IntegerAttr(std::llround(work))},
      {"floor_us", device.isGpu() ? floor : b.getUnitAttr()},
  });
}

} // namespace

bool holdsRoutines(tile::LaunchOp launch) { return !launch.getOps<CallOp>().empty(); }

FailureOr<Dispatch> emitLaunch(tile::LaunchOp launch, StringRef name, RecordWriter &records,
                               const Settings &settings) {
  IntegerBuilder b(launch.getLoc(), launch->getParentOp());
  func::FuncOp kernel = startKernel(b, name, kThreadsOfJob);
  kernel->setAttr(kAwaits, b.getUnitAttr());
  tile::AwaitOp::create(b);

  Bindings bindings(b, records);
  SmallVector<Job> jobs = jobsOf(launch);
  int64_t mostBlocks = 0;
  int64_t sharedBytes = 0;
  emitCases(b, tile::BlockIdOp::create(b, 1), 0, jobs.size(), [&](size_t number) {
    Job job = jobs[number];
    int64_t blocks = carries(job) ? blocksOfCarries(job) : blocksOfIntegers(job, settings);
    mostBlocks = std::max(mostBlocks, blocks);
    b.when(b.less(tile::BlockIdOp::create(b, 0), blocks), [&] {
      if (carries(job))
        sharedBytes = std::max(sharedBytes, emitCarries(b, job, bindings));
      else
        emitIntegers(b, job, bindings, settings);
    });
  });
  const Arguments &arguments = bindings.getArguments();
  if (arguments.words.size() > RS_FORMAT_MAX_ARGUMENTS || jobs.size() > UINT16_MAX)
    return emitError(launch.getLoc()) << "too many arrays of integers meet in one launch";
  setInteger(kernel, kCluster, 1);
  if (unsigned lanes = settings.vectorLanes(); lanes > 1)
    setInteger(kernel, kLanes, lanes);
  setInteger(kernel, kSharedBytes, sharedBytes);
  setInteger(kernel, kArgumentCount, int64_t(arguments.words.size()));
  return Dispatch{
      kernel, {mostBlocks, int64_t(jobs.size()), 1}, arguments, factsOf(launch, kernel, settings)};
}

} // namespace ringsmith::wide
