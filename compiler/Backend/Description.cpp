// The part of a bundle that is for people and tools.
#include "compiler/Backend/Bundle.h"
#include "compiler/Support/Program.h"
#include "dialects/Poly/Poly.h"

#include <bit>

using namespace mlir;
namespace json = llvm::json;

namespace ringsmith {

static json::Array describeOperands(func::FuncOp main, bool outputs) {
  json::Array operands;
  for (unsigned index = 0; index + 1 < main.getNumArguments(); ++index) {
    if (bool(main.getArgAttr(index, kIsOutput)) != outputs)
      continue;
    auto type =
        cast<poly::PolyType>(main.getArgAttrOfType<TypeAttr>(index, kOperandType).getValue());
    json::Array shape(type.getShape());
    shape.push_back(type.getLimbCount());
    shape.push_back(type.getRing().getN());
    operands.push_back(
        json::Object{{"shape", std::move(shape)},
                     {"form", type.getForm() == poly::Form::Eval ? "eval" : "coeff"}});
  }
  return operands;
}

static json::Array describeLaunches(ModuleOp module) {
  json::Array launches;
  SymbolTable symbols(module);
  for (auto dispatch : mainOf(module).getOps<tile::DispatchOp>()) {
    if (dispatch.getSetup())
      continue;
    Operation *kernel = symbols.lookup(dispatch.getKernel());
    SetVector<StringRef> operations;
    operations.insert_range(dispatch.getOperations().getAsValueRange<StringAttr>());
    launches.push_back(json::Object{{"kernel", dispatch.getKernel()},
                                    {"grid", json::Array(dispatch.getGrid())},
                                    {"threads", integerOf(kernel, kThreads)},
                                    {"shared_bytes", integerOf(kernel, kSharedBytes)},
                                    {"operations", json::Array(operations)}});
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
  tile::BasisAttr basis = basisOf(module);
  json::Array launches = describeLaunches(module);
  size_t launchCount = launches.size();
  Schedule schedule = settings.schedule;
  schedule.passes.assign(passesOf(module).begin(), passesOf(module).end());
  return json::Object{
      {"name", json::isUTF8(main.getName()) ? main.getName().str() : json::fixUTF8(main.getName())},
      {"compiler", "ringsmith " RINGSMITH_VERSION},
      {"format_version", int(RS_FORMAT_VERSION)},
      {"target", settings.target.name},
      {"device", settings.device.name},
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
