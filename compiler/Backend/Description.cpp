#include "compiler/Backend/Description.h"
#include "compiler/Support/Program.h"
#include "dialects/Wide/Wide.h"

#include <bit>

using namespace mlir;
namespace json = llvm::json;

namespace ringsmith {

static json::Array describeOperands(thread::PlanOp plan, bool outputs) {
  json::Array operands;
  for (auto entry : plan.getSignature().getAsRange<tile::OperandAttr>()) {
    if (entry.getOutput() != outputs)
      continue;
    Type type = entry.getType();
    json::Object operand{{"shape", json::Array(cast<poly::OperandType>(type).getWordShape())},
                         {"form", "coeff"}};
    if (auto integers = dyn_cast<wide::IntType>(type)) {
      operand["form"] = "integers";
      operand["bits"] = integers.getBits();
      operand["signed"] = integers.getWidth().isSigned;
    } else if (cast<poly::PolyType>(type).getForm() == poly::Form::Eval) {
      operand["form"] = "eval";
    }
    operands.push_back(std::move(operand));
  }
  return operands;
}

static std::string textOf(StringRef name) {
  return json::isUTF8(name) ? name.str() : json::fixUTF8(name);
}

static json::Array textsIn(ArrayAttr texts) {
  return json::Array(llvm::to_vector(texts.getAsValueRange<StringAttr>()));
}

static json::Object describeLaunch(thread::DispatchOp dispatch, thread::KernelOp kernel,
                                   const Device &device) {
  SmallVector<int64_t> grid(dispatch.getGrid());
  grid.front() *= int64_t(kernel.getCluster());
  thread::FactsAttr facts = dispatch.getFactsAttr();
  std::optional<double> floor;
  if (device.isGpu())
    floor = device.floorMicroseconds(double(facts.getWork()), double(facts.getBytes()));
  return json::Object{
      {"kernel", dispatch.getKernel()},
      {"grid", json::Array(grid)},
      {"after", json::Array(dispatch.getAfter())},
      {"threads", kernel.getThreads()},
      {"cluster", kernel.getCluster()},
      {"register_cap", kernel.getRegisterCap()},
      {"shared_bytes", kernel.getSharedBytes()},
      {"operations", textsIn(facts.getOperations())},
      {"arithmetic", textsIn(facts.getArithmetic())},
      {"pass", facts.getPass()},
      {"butterflies", facts.getButterflies()},
      {"bytes", facts.getBytes()},
      {"work", facts.getWork()},
      {"floor_us", floor},
      {"multiplies", facts.getMultiplies()},
      {"mixes", facts.getMixes()},
      {"tensor_cores", facts.getTensorCores()},
  };
}

static json::Array describeLaunches(thread::PlanOp plan, const Device &device) {
  json::Array launches;
  SymbolTable symbols(moduleOf(plan));
  for (auto dispatch : plan.getOps<thread::DispatchOp>())
    if (!dispatch.isSetup())
      launches.push_back(
          describeLaunch(dispatch, symbols.lookup<thread::KernelOp>(dispatch.getKernel()), device));
  return launches;
}

static json::Array describeCalls(thread::PlanOp plan) {
  json::Array calls;
  for (auto call : plan.getCalls().getAsRange<thread::CallAttr>())
    calls.push_back(json::Object{{"function", textOf(call.getFunction())},
                                 {"first", call.getFirst()},
                                 {"launches", call.getCount()}});
  return calls;
}

static json::Array describeArithmetic(thread::PlanOp plan) {
  llvm::MapVector<modarith::ArithmeticAttr, SmallVector<size_t>> classes;
  for (auto [modulusIndex, arithmetic] : llvm::enumerate(arithmeticsIn(plan.getArithmetic())))
    classes[arithmetic].push_back(modulusIndex);
  json::Array described;
  for (auto &[arithmetic, limbs] : classes) {
    modarith::Arithmetic rules = arithmetic.getRules();
    described.push_back(json::Object{{"limbs", json::Array(limbs)},
                                     {"bits", std::bit_width(rules.maxModulus)},
                                     {"word", StringRef(rules.wordName())},
                                     {"constants", StringRef(nameOf(rules.constants))},
                                     {"products", StringRef(nameOf(rules.products))}});
  }
  return described;
}

json::Object describeProgram(thread::PlanOp plan, const Settings &settings) {
  tile::BasisAttr basis = plan.getBasis();
  auto products = moduleOf(plan)->getAttrOfType<IntegerAttr>(
      wide::WideDialect::ProductsAttrHelper::getNameStr());
  json::Array launches = describeLaunches(plan, settings.device);
  size_t launchCount = launches.size();
  Schedule schedule = settings.schedule;
  schedule.passes.assign(plan.getPasses().begin(), plan.getPasses().end());
  return json::Object{
      {"name", textOf(plan.getFunction())},
      {"compiler", "ringsmith " RINGSMITH_VERSION},
      {"format_version", int(RS_FORMAT_VERSION)},
      {"target", settings.target.name},
      {"device", settings.device.name},
      {"architecture", settings.device.architecture},
      {"words", json::Array(settings.wordNames())},
      {"multiprocessors", settings.device.multiprocessors},
      {"mixes", plan.getMixes()},
      {"fused_mix_terms", settings.fusedMixTerms()},
      {"integer_products", products ? products.getInt() : 0},
      {"n", basis.getN()},
      {"cyclic", basis.getCyclic()},
      {"moduli", json::Array(basis.getModuli())},
      {"roots", json::Array(basis.getRoots())},
      {"storage", settings.storageBytes == 4 ? "u32" : "u64"},
      {"checked", settings.checked},
      {"inputs", describeOperands(plan, /*outputs=*/false)},
      {"outputs", describeOperands(plan, /*outputs=*/true)},
      {"kernels", launchCount},
      {"launches", std::move(launches)},
      {"calls", describeCalls(plan)},
      {"arithmetic", describeArithmetic(plan)},
      {"twiddle_bytes", plan.getTwiddleBytes()},
      {"workspace_bytes", plan.getWorkspaceBytes()},
      {"schedule", schedule.toJson()},
  };
}

} // namespace ringsmith
