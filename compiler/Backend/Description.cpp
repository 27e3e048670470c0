// The part of a bundle that is for people and tools.
#include "compiler/Backend/Bundle.h"
#include "compiler/Support/Program.h"
#include "compiler/Wide/Passes.h"
#include "dialects/Wide/Wide.h"

#include <bit>

using namespace mlir;
namespace json = llvm::json;

namespace ringsmith {

static json::Array describeOperands(func::FuncOp main, bool outputs) {
  json::Array operands;
  for (unsigned index = 0; index + 1 < main.getNumArguments(); ++index) {
    if (bool(main.getArgAttr(index, kIsOutput)) != outputs)
      continue;
    Type type = main.getArgAttrOfType<TypeAttr>(index, kOperandType).getValue();
    json::Object operand{{"shape", json::Array(operandShapeOf(type))}, {"form", "coeff"}};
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

static json::Value toJson(Attribute attribute) {
  if (auto text = dyn_cast<StringAttr>(attribute))
    return text.strref();
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return integer.getInt();
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return real.getValueAsDouble();
  if (auto array = dyn_cast<ArrayAttr>(attribute))
    return json::Array(llvm::map_range(array, toJson));
  return nullptr;
}

static json::Array describeLaunches(ModuleOp module) {
  json::Array launches;
  SymbolTable symbols(module);
  for (auto dispatch : mainOf(module).getOps<tile::DispatchOp>()) {
    if (dispatch.getSetup())
      continue;
    Operation *kernel = symbols.lookup(dispatch.getKernel());
    SmallVector<int64_t> grid(dispatch.getGrid());
    grid.front() *= clusterOf(kernel);
    json::Object launch{{"kernel", dispatch.getKernel()},
                        {"grid", json::Array(grid)},
                        {"after", json::Array(dispatch.getAfter())},
                        {"threads", integerOf(kernel, kThreads)},
                        {"cluster", clusterOf(kernel)},
                        {"register_cap", integerOf(kernel, kRegisterCap)},
                        {"shared_bytes", integerOf(kernel, kSharedBytes)}};
    for (NamedAttribute fact : dispatch.getFacts())
      launch[fact.getName().strref()] = toJson(fact.getValue());
    launches.push_back(std::move(launch));
  }
  return launches;
}

static json::Array describeArithmetic(ModuleOp module) {
  llvm::MapVector<modarith::ArithmeticAttr, SmallVector<size_t>> classes;
  for (auto [row, arithmetic] : llvm::enumerate(arithmeticOfRows(module)))
    classes[arithmetic].push_back(row);
  json::Array described;
  for (auto &[arithmetic, rows] : classes) {
    modarith::Arithmetic rules = arithmetic.getRules();
    described.push_back(json::Object{{"limbs", json::Array(rows)},
                                     {"bits", std::bit_width(rules.maxModulus)},
                                     {"word", StringRef(rules.wordName())},
                                     {"constants", StringRef(nameOf(rules.constants))},
                                     {"products", StringRef(nameOf(rules.products))}});
  }
  return described;
}

json::Object describeProgram(ModuleOp module, const Settings &settings) {
  func::FuncOp main = mainOf(module);
  StringRef name = module->getAttrOfType<StringAttr>(kName);
  tile::BasisAttr basis = basisOf(module);
  json::Array launches = describeLaunches(module);
  size_t launchCount = launches.size();
  Schedule schedule = settings.schedule;
  schedule.passes.assign(passesOf(module).begin(), passesOf(module).end());
  return json::Object{
      {"name", json::isUTF8(name) ? name.str() : json::fixUTF8(name)},
      {"compiler", "ringsmith " RINGSMITH_VERSION},
      {"format_version", int(RS_FORMAT_VERSION)},
      {"target", settings.target.name},
      {"device", settings.device.name},
      {"multiprocessors", settings.device.multiprocessors},
      {"mixes", integerOf(module, kMixes)},
      {"fused_mix_terms", settings.fusedMixTerms()},
      {"integer_products", integerOf(module, kProducts)},
      {"n", basis.getN()},
      {"cyclic", basis.getCyclic()},
      {"moduli", json::Array(basis.getModuli())},
      {"roots", json::Array(basis.getRoots())},
      {"storage", settings.storageBytes == 4 ? "u32" : "u64"},
      {"checked", settings.checked},
      {"inputs", describeOperands(main, /*outputs=*/false)},
      {"outputs", describeOperands(main, /*outputs=*/true)},
      {"kernels", launchCount},
      {"launches", std::move(launches)},
      {"arithmetic", describeArithmetic(module)},
      {"twiddle_bytes", integerOf(module, kTwiddleBytes)},
      {"workspace_bytes", workspaceBytesOf(module, settings)},
      {"schedule", schedule.toJson()},
  };
}

} // namespace ringsmith
