// Compiles a poly program, and writes a bundle or an intermediate form to standard output.
#include "compiler/Backend/Bundle.h"
#include "compiler/Backend/Capabilities.h"
#include "compiler/Backend/Description.h"
#include "compiler/Backend/MachineCode.h"
#include "compiler/Backend/Tools.h"
#include "compiler/ConstantTime/Check.h"
#include "compiler/Pipelines/Pipeline.h"
#include "compiler/System/Lifeline.h"
#include "compiler/Target/Json.h"
#include "compiler/tools/Messages.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/thread.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace ringsmith;

namespace {

enum class Output : uint8_t {
  Bundle,
  Description,
  Poly,
  Tile,
  Threads,
  LLVM,
  Ptx,
  Settings,
  Capabilities
};

cl::opt<std::string> inputPath(cl::Positional, cl::desc("<program>"), cl::init("-"));
cl::opt<std::string> sourceName("source-name", cl::desc("What messages call the program"));
cl::opt<std::string> metadataPath("metadata", cl::desc("A JSON file for the bundle to carry"));
cl::opt<std::string> ptxas("ptxas", cl::desc("With --nvdisasm: check and carry a cubin too"));
cl::opt<std::string> nvdisasm("nvdisasm", cl::desc("The disassembler for that check"));
cl::opt<int> lifeline("lifeline", cl::init(-1), cl::desc("Stop when this pipe's other end closes"));
cl::opt<Output> output(
    "emit", cl::init(Output::Bundle), cl::desc("What to write"),
    cl::values(clEnumValN(Output::Bundle, "bundle", "a bundle"),
               clEnumValN(Output::Description, "description", "the bundle's description"),
               clEnumValN(Output::Poly, "poly", "the checked program"),
               clEnumValN(Output::Tile, "tile", "bodies and launches"),
               clEnumValN(Output::Threads, "threads", "the code of a thread"),
               clEnumValN(Output::LLVM, "llvm", "LLVM IR"), clEnumValN(Output::Ptx, "ptx", "PTX"),
               clEnumValN(Output::Settings, "settings",
                          "what the flags come to, without a program"),
               clEnumValN(Output::Capabilities, "capabilities",
                          "the limits, devices and schedule ranges")));
cl::opt<Stage> start("from", cl::init(Stage::Source), cl::desc("The state of the input"),
                     cl::values(clEnumValN(Stage::Threads, "threads", "the code of a thread")));

class Compiler {
public:
  explicit Compiler(Settings settings)
      : settings(std::move(settings)), context(mlir::MLIRContext::Threading::DISABLED),
        handler(&context, [&](mlir::Diagnostic &diagnostic) { remember(diagnostic); }) {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.printOpOnDiagnostic(false);
  }

  Expected<std::string> compile(StringRef text) {
    if (output == Output::Ptx && !settings.target.isCuda())
      return createStringError("PTX needs a GPU target such as sm_90, not " + settings.target.name);
    module = mlir::parseSourceString<mlir::ModuleOp>(text, &context,
                                                     sourceName.empty() ? inputPath : sourceName);
    if (!module)
      return takeError();

    if (Error error = lowerTo(Stage::Poly))
      return error;
    if (Error error = takeFingerprint())
      return error;
    constexpr std::array<Stage, 7> kStageOfOutput = {Stage::Kernels, Stage::Threads, Stage::Poly,
                                                     Stage::Tile,    Stage::Threads, Stage::LLVM,
                                                     Stage::LLVM};
    if (Error error = lowerTo(kStageOfOutput[unsigned(output.getValue())]))
      return error;
    bool needsPlan = output == Output::Description || output == Output::Bundle;
    if (needsPlan && !findIn<ringsmith::thread::PlanOp>(*module))
      return createStringError("the input has no thread.plan");
    if (output == Output::Description)
      return formatv("{0}\n", json::Value(describe())).str();
    if (output == Output::Bundle)
      return emitBundle();
    if (output == Output::LLVM)
      return emitLLVM(*module, settings);
    if (output == Output::Ptx)
      return emitCheckedCode();
    return print();
  }

private:
  std::string print() {
    std::string text;
    raw_string_ostream stream(text);
    module->print(stream);
    return text;
  }

  /// The printed program has no source locations, so moving it in its file changes nothing.
  Error takeFingerprint() {
    fingerprint =
        utohexstr(xxh3_64bits(print() + utostr(settings.storageBytes)), /*LowerCase=*/true, 16);
    const std::string &expected = settings.schedule.program;
    if (expected.empty() || expected == fingerprint)
      return Error::success();
    return make_error<ScheduleError>(
        Complaint{"the schedule's \"program\" is " + expected +
                      ", so it was made for another program than this one, " + fingerprint,
                  {"program"}});
  }

  json::Object describe() {
    json::Object description =
        describeProgram(findIn<ringsmith::thread::PlanOp>(*module), settings);
    description["fingerprint"] = fingerprint;
    return description;
  }

  void remember(mlir::Diagnostic &diagnostic) {
    if (!firstError && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      firstError = errorOf(diagnostic);
  }

  Error takeError() {
    return firstError ? std::move(*firstError) : createStringError("the compiler failed");
  }

  Error lowerTo(Stage goal) {
    // The part before Stage::Threads is verified pass by pass, and the rest is not.
    for (Stage next : {std::min(goal, Stage::Threads), goal}) {
      if (failed(lower(*module, settings, stage, next)))
        return takeError();
      stage = std::max(stage, next);
    }
    return Error::success();
  }

  static Error requireConstantTime(check::Verdict verdict) {
    if (!verdict)
      return verdict.takeError();
    if (const std::optional<check::Leak> &leak = *verdict)
      return createStringError("the code is not constant-time: " + leak->message());
    return Error::success();
  }

  static void warn(Error error, StringRef consequence) {
    if (error)
      report("warning", createStringError(toString(std::move(error)) + consequence));
  }

  Expected<std::string> emitCheckedCode() {
    Expected<std::string> code = emitCode(*module, settings);
    if (code && settings.target.isCuda())
      if (Error error = requireConstantTime(check::checkPtx(*code)))
        return error;
    if (code && settings.target.backend == RS_BACKEND_CPU && !settings.checked)
      warn(requireConstantTime(check::checkSharedObject(*code)), "");
    return code;
  }

  /// The checked cubin. It is empty if the tools are missing or too old for the target.
  Expected<Cubin> emitCubin(StringRef ptx) const {
    if (!settings.target.isCuda() || ptxas.empty() || nvdisasm.empty())
      return Cubin();
    Expected<Cubin> cubin = assemblePtx(ptx, settings.target.name, ptxas);
    check::Verdict verdict = cubin ? check::checkCubin(cubin->bytes, nvdisasm) : cubin.takeError();
    if (!verdict) {
      warn(verdict.takeError(), "; the bundle holds only PTX");
      return Cubin();
    }
    if (Error error = requireConstantTime(std::move(verdict))) {
      // The PTX was clean, so this comes of how ptxas made do with its registers.
      const Schedule &schedule = settings.schedule;
      bool byKernel = any_of(schedule.kernels, [](auto &each) { return each.registerCap; });
      if (!byKernel && schedule.registerCap.values.empty())
        return error;
      return make_error<ScheduleError>(
          Complaint{toString(std::move(error)) + "; raise the schedule's \"register_cap\"",
                    {byKernel ? "kernels" : "register_cap"}});
    }
    return cubin;
  }

  static Expected<json::Value> readMetadata() {
    Expected<std::string> text = readText(metadataPath);
    return text ? json::parse(*text) : text.takeError();
  }

  Expected<std::string> emitBundle() {
    BundleWriter bundle(*module, settings);
    json::Object description = describe();
    if (!metadataPath.empty())
      if (Error error = readMetadata().moveInto(description["metadata"]))
        return error;

    std::string code;
    Cubin cubin;
    if (Error error = lowerTo(Stage::LLVM))
      return error;
    if (Error error = emitCheckedCode().moveInto(code))
      return error;
    if (Error error = emitCubin(code).moveInto(cubin))
      return error;
    bundle.setSection(RS_SECTION_CODE, settings.target.isCuda() ? code + '\0' : code);
    description["cubin"] = !cubin.bytes.empty();
    if (!cubin.bytes.empty()) {
      bundle.setSection(RS_SECTION_CUBIN, cubin.bytes);
      for (json::Value &value : *description.getArray("launches")) {
        json::Object &launch = *value.getAsObject();
        launch["registers"] = cubin.registers.lookup(launch.getString("kernel").value_or(""));
      }
    }
    bundle.setSection(RS_SECTION_DESCRIPTION,
                      formatv("{0}", json::Value(std::move(description))).str());
    return bundle.finish();
  }

  Settings settings;
  mlir::MLIRContext context;
  mlir::ScopedDiagnosticHandler handler;
  std::optional<Error> firstError;
  std::string fingerprint;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Stage stage = start;
};

Expected<std::string> run() {
  if (output == Output::Capabilities)
    return formatv("{0:2}\n", json::Value(describeCapabilities())).str();
  Expected<Settings> settings = Settings::fromCommandLine();
  if (!settings)
    return settings.takeError();
  if (output == Output::Settings)
    return formatv("{0}\n", json::Value(describeSettings(*settings))).str();
  Expected<std::string> text = readText(inputPath);
  if (!text)
    return text.takeError();
  return Compiler(std::move(*settings)).compile(*text);
}

} // namespace

int main(int argc, char **argv) {
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  cl::ParseCommandLineOptions(argc, argv, "The Ringsmith compiler\n");
  if (lifeline >= 0)
    dieWithPipe(lifeline);

  // Passes follow chains of values by recursion, and a program's chains can be long.
  constexpr unsigned kStackBytes = 1U << 30;
  int status = 0;
  llvm::thread(std::optional(kStackBytes), [&] {
    Expected<std::string> result = run();
    if (result) {
      outs() << *result;
    } else {
      report("error", result.takeError());
      status = 1;
    }
  }).join();
  return status;
}
