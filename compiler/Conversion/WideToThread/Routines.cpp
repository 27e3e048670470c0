#include "compiler/Conversion/WideToThread/Routines.h"
#include "compiler/Conversion/TileToThread/Record.h"
#include "compiler/Conversion/TileToThread/Routines.h"
#include "compiler/Conversion/WideToThread/Task.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

SmallVector<Task> tasksOf(tile::LaunchOp launch) {
  SmallVector<Task> tasks;
  for (auto call : launch.getOps<tile::CallOp>()) {
    Value result = Task{call, {}}.getResult();
    auto concat = result.getDefiningOp<ConcatOp>();
    if (!concat) {
      tasks.push_back({call, result});
      continue;
    }
    int64_t first = 0;
    for (Value part : concat.getInputs()) {
      tasks.push_back({call, part, first});
      first += intOf(part).getShape()[concat.getAxis()];
    }
  }
  return tasks;
}

bool carries(const Task &task) {
  return isa_and_nonnull<CarryOp, LookaheadOp>(task.value.getDefiningOp());
}

/// Emits a binary search for the case that `number` names, among the `count` cases from `first` on.
/// A row of conditions would do too, but ptxas turns that into more predicates than the
/// constant-time check can follow.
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

/// The names of the operations in a routine, for `inspect`.
std::string describe(tile::CallOp call, bool usesTensorCores) {
  SetVector<StringRef> names;
  for (Operation &op : call.getBody()->without_terminator())
    if (!isa<ConstantOp, ViewOp>(op))
      names.insert(isa<LiftOp>(op) && usesTensorCores ? "lift on tensor cores"
                                                      : op.getName().stripDialect());
  return names.empty() ? "copy" : llvm::join(names, ", ");
}

/// An estimate of the products of digits in an operation. A limb counts as two digits.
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

/// The bytes that a routine reads and writes. An operand that is used only through views counts
/// with the part that they show.
int64_t bytesMovedBy(tile::CallOp call) {
  int64_t bytes = bytesOf(call.getBody()->getTerminator()->getOperand(0));
  for (Value operand : call.getBody()->getArguments()) {
    int64_t shown = 0;
    for (Operation *user : operand.getUsers())
      shown += bytesOf(isa<ViewOp>(user) ? user->getResult(0) : operand);
    bytes += std::min(shown, bytesOf(operand));
  }
  return bytes;
}

thread::FactsAttr factsOf(tile::LaunchOp launch, thread::KernelOp kernel) {
  bool usesTensorCores =
      kernel.walk([](thread::MmaOp) { return WalkResult::interrupt(); }).wasInterrupted();
  Builder b(launch);
  SetVector<Attribute> operations;
  int64_t bytes = 0;
  double work = 0;
  for (auto call : launch.getOps<tile::CallOp>()) {
    operations.insert(b.getStringAttr(describe(call, usesTensorCores)));
    bytes += bytesMovedBy(call);
    for (Operation &op : *call.getBody())
      work += productsOf(&op);
  }
  return b.getAttr<thread::FactsAttr>(
      b.getArrayAttr(operations.getArrayRef()), b.getStrArrayAttr({"integers"}),
      /*pass=*/std::nullopt, /*butterflies=*/0, bytes, std::llround(work), /*multiplies=*/false,
      /*mixes=*/false, usesTensorCores);
}

/// A name such as integers_lift_add, from the first few kinds of operation in the launch.
std::string kernelNameOf(tile::LaunchOp launch) {
  constexpr size_t kMostWords = 4;
  SetVector<StringRef> words;
  words.insert("integers");
  for (auto call : launch.getOps<tile::CallOp>())
    for (Operation &op : call.getBody()->without_terminator())
      if (!isa<ConstantOp, ViewOp>(op) && words.size() < kMostWords)
        words.insert(op.getName().stripDialect());
  return llvm::join(words, "_");
}

struct IntegerRoutines : RoutineEmitter {
  using RoutineEmitter::RoutineEmitter;

  FailureOr<Dispatch> emitLaunch(tile::LaunchOp launch, Kernels &kernels, RecordWriter &records,
                                 const Settings &settings) const override;
};

FailureOr<RoutineEmitter::Dispatch> IntegerRoutines::emitLaunch(tile::LaunchOp launch,
                                                                Kernels &kernels,
                                                                RecordWriter &records,
                                                                const Settings &settings) const {
  thread::KernelOp kernel = kernels.create(kernelNameOf(launch), kBlockThreads);
  IntegerBuilder b = Kernels::builderIn(kernel);
  kernel.setAwaits(true);
  thread::AwaitOp::create(b);

  Bindings bindings(b, records);
  SmallVector<Task> tasks = tasksOf(launch);
  int64_t mostBlocks = 0;
  int64_t sharedBytes = 0;
  emitCases(b, thread::BlockIdOp::create(b, 1), 0, tasks.size(), [&](size_t number) {
    Task task = tasks[number];
    int64_t blocks = carries(task) ? blocksOfCarries(task) : blocksOfIntegers(task, settings);
    mostBlocks = std::max(mostBlocks, blocks);
    b.when(b.less(thread::BlockIdOp::create(b, 0), blocks), [&] {
      if (carries(task))
        sharedBytes = std::max(sharedBytes, emitCarries(b, task, bindings));
      else
        emitIntegers(b, task, bindings, settings);
    });
  });
  const Arguments &arguments = bindings.getArguments();
  if (arguments.words.size() > RS_FORMAT_MAX_ARGUMENTS || tasks.size() > UINT16_MAX)
    return emitError(launch.getLoc()) << "too many arrays of integers meet in one launch";
  if (unsigned lanes = settings.vectorLanes(); lanes > 1)
    kernel.setLanes(lanes);
  kernel.setSharedBytes(sharedBytes);
  kernel.setArgumentCount(int64_t(arguments.words.size()));
  return Dispatch{
      kernel, {mostBlocks, int64_t(tasks.size()), 1}, arguments, factsOf(launch, kernel)};
}

} // namespace

void registerRoutineEmitter(DialectRegistry &registry) {
  registry.addExtension(
      +[](MLIRContext *, WideDialect *dialect) { dialect->addInterfaces<IntegerRoutines>(); });
}

} // namespace ringsmith::wide
