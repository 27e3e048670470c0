// LLVM's optimiser does not run. The passes have already unrolled and simplified the code, and the
// optimiser is free to turn branch-free arithmetic into branches.
#include "compiler/Backend/MachineCode.h"
#include "compiler/Backend/Tools.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ringsmith {
namespace {

/// The back ends can be told these things only through their command-line options.
void configureBackEnds() {
  constexpr std::array<std::pair<StringRef, StringRef>, 4> kOptions = {{
      // A selection must not become a branch.
      {"disable-cgp-select2branch", "true"},
      {"disable-select-optimize", "true"},
      {"x86-cmov-converter", "false"},
      // Shared and constant memory take 32-bit addresses.
      {"nvptx-short-ptr", "true"},
  }};
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
  for (auto [name, value] : kOptions)
    if (cl::Option *option = cl::getRegisteredOptions().lookup(name))
      option->addOccurrence(0, name, value);
}

/// Each back end has a pass that takes quadratic time on our long blocks, and finds nothing in them
/// that our passes have not: NVPTX its strength reduction, and a CPU's its sinking of operands.
struct PassGate : OptPassGate {
  StringRef skipped;

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef) const override { return pass != skipped; }
};

/// ptxas 12.9 and 13.0 can take the high half of a product for its low half, if the half is named
/// by `mov.b64 {_, high}, word`. A shift is safe, and costs no more.
std::string withoutHighUnpacks(StringRef ptx) {
  std::string text;
  for (StringRef line : split(ptx, '\n')) {
    StringRef rest = line.trim();
    if (rest.consume_front("mov.b64") && (rest = rest.ltrim()).consume_front("{_, ")) {
      auto [high, word] = rest.rtrim(';').split("}, ");
      text += formatv("\t{{ .reg .b64 upper; shr.u64 upper, {0}, 32; cvt.u32.u64 {1}, upper; }",
                      word, high);
    } else {
      text += line;
    }
    text += '\n';
  }
  return text;
}

struct Translation {
  PassGate gate;
  std::unique_ptr<TargetMachine> machine;
  LLVMContext context;
  std::unique_ptr<Module> module;

  Error run(mlir::ModuleOp source, const Settings &settings) {
    configureBackEnds();
    const Target &target = settings.target;
    gate.skipped = target.isCuda() ? "slsr" : "codegenprepare";
    context.setOptPassGate(gate);
    Triple triple(target.triple);
    std::string problem;
    const llvm::Target *backEnd = TargetRegistry::lookupTarget(triple, problem);
    if (!backEnd)
      return createStringError(problem);
    TargetOptions options;
    // The floating-point formulas are exact only with the roundings that they state.
    options.AllowFPOpFusion = FPOpFusion::Strict;
    // An emulated or checked kernel spends its time on the checks, so compile time counts for more.
    bool quick = target.isEmulator() || settings.checked;
    machine.reset(backEnd->createTargetMachine(
        triple, target.processor, target.features, options, Reloc::PIC_, std::nullopt,
        quick ? CodeGenOptLevel::None : CodeGenOptLevel::Default));

    mlir::registerBuiltinDialectTranslation(*source.getContext());
    mlir::registerLLVMDialectTranslation(*source.getContext());
    module =
        mlir::translateModuleToLLVMIR(source, context, "ringsmith", /*disableVerification=*/true);
    if (!module)
      return createStringError("the kernels could not be translated to LLVM IR");
    module->setTargetTriple(triple);
    module->setDataLayout(machine->createDataLayout());
    return Error::success();
  }
};

} // namespace

Expected<std::string> emitLLVM(mlir::ModuleOp module, const Settings &settings) {
  Translation translation;
  if (Error error = translation.run(module, settings))
    return error;
  std::string text;
  raw_string_ostream(text) << *translation.module;
  return text;
}

Expected<std::string> emitCode(mlir::ModuleOp module, const Settings &settings) {
  Translation translation;
  if (Error error = translation.run(module, settings))
    return error;
  bool isCuda = settings.target.isCuda();
  SmallString<0> code;
  raw_svector_ostream stream(code);
  legacy::PassManager passes;
  if (translation.machine->addPassesToEmitFile(passes, stream, nullptr,
                                               isCuda ? CodeGenFileType::AssemblyFile
                                                      : CodeGenFileType::ObjectFile))
    return createStringError("LLVM cannot emit code for " + settings.target.name);
  passes.run(*translation.module);
  if (isCuda)
    return withoutHighUnpacks(code.str().rtrim());
  return linkSharedObject(code);
}

} // namespace ringsmith
