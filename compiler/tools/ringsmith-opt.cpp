// Runs single passes on MLIR text. It takes the compiler's --target, --device and other settings.
#include "compiler/Pipelines/Pipeline.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

using namespace ringsmith;

static const Settings &settingsOrExit() {
  static const Settings settings = llvm::ExitOnError("error: ")(Settings::fromCommandLine());
  return settings;
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses(settingsOrExit);
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Ringsmith's passes\n", registry));
}
