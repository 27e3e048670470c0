#include "compiler/Pipelines/Pipeline.h"
#include "compiler/Conversion/ModArithToArith/Passes.h"
#include "compiler/Conversion/PolyToTile/Passes.h"
#include "compiler/Conversion/ThreadToLLVM/Passes.h"
#include "compiler/Conversion/TileToThread/Passes.h"
#include "compiler/Conversion/WideToPoly/Passes.h"
#include "compiler/Conversion/WideToThread/Routines.h"
#include "compiler/Transforms/ModArith/Passes.h"
#include "compiler/Transforms/Poly/Passes.h"
#include "compiler/Transforms/Thread/Passes.h"
#include "compiler/Transforms/Tile/Passes.h"
#include "compiler/Transforms/Wide/Passes.h"
#include "dialects/Wide/Wide.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ringsmith {
namespace {

struct CallAsRoutine : poly::RoutineOp::ExternalModel<CallAsRoutine, func::CallOp> {};

struct Entry {
  /// The stage that this pass helps to reach.
  Stage stage;
  std::unique_ptr<Pass> (*createPass)();

  std::unique_ptr<Pass> create(const ModulePass::SettingsSource &settings) const {
    std::unique_ptr<Pass> pass = createPass();
    static_cast<ModulePass &>(*pass).setSettings(settings);
    return pass;
  }
};

// clang-format off: scripts/reference-pages.sh reads one pass from each line.
constexpr auto kPipeline = std::to_array<Entry>({
    {Stage::Poly, createOrderFunctions},
    {Stage::Poly, createCheckProgram},
    {Stage::Tile, createSplitLongIntegers},
    {Stage::Tile, createExpandProducts},
    {Stage::Tile, createFormRoutines},
    {Stage::Tile, createSeparateParts},
    {Stage::Tile, createPlaceTransforms},
    {Stage::Tile, createSplitTransforms},
    {Stage::Tile, createFoldConstants},
    {Stage::Tile, createTruncateTransforms},
    {Stage::Tile, createSelectArithmetic},
    {Stage::Tile, createFuse},
    {Stage::Tile, createFormKernels},
    {Stage::Tile, createAssignLayouts},
    {Stage::Tile, createPlanBuffers},
    {Stage::Tile, createPlaceWaits},
    {Stage::Tile, createMarkStreams},
    {Stage::Tile, createLowerExchanges},
    {Stage::Tile, createPlaceTwiddles},
    {Stage::Tile, createPlaceFetches},
    {Stage::Tile, createHoistLoads},
    {Stage::Tile, createPlaceBarriers},
    {Stage::Tile, createInterchangeLoops},
    {Stage::Threads, createDistribute},
    {Stage::Threads, createMergeProducts},
    {Stage::Threads, createPlaceCorrections},
    {Stage::Threads, createLowerArithmetic},
    {Stage::Kernels, createReadTablesEarly},
    {Stage::Kernels, createCompactLookups},
    {Stage::Kernels, createTrimProducts},
    {Stage::Kernels, createSerializeThreads},
    {Stage::Kernels, createShortenLifetimes},
    {Stage::Kernels, createVectorizeThreads},
    {Stage::Kernels, createAvoidMasks},
    {Stage::LLVM, createLowerToLLVM},
});
// clang-format on

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<poly::PolyDialect, wide::WideDialect, tile::TileDialect, thread::ThreadDialect,
                  modarith::ModArithDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, LLVM::LLVMDialect, math::MathDialect, scf::SCFDialect>();
  wide::registerRoutineEmitter(registry);
  registry.addExtension(+[](MLIRContext *context, func::FuncDialect *) {
    func::CallOp::attachInterface<CallAsRoutine>(*context);
  });
}

void registerPasses(const ModulePass::SettingsSource &settings) {
  for (const Entry &entry : kPipeline)
    registerPass([&entry, settings] { return entry.create(settings); });

  auto addPassesBefore = [settings](OpPassManager &manager, StringRef flag,
                                    function_ref<LogicalResult(const Twine &)> fail) {
    for (const Entry &entry : kPipeline) {
      std::unique_ptr<Pass> pass = entry.create(settings);
      if (pass->getArgument() == flag)
        return success();
      manager.addPass(std::move(pass));
    }
    return fail("there is no pass " + flag);
  };
  registerPassPipeline("passes-before", "Run the compiler's passes up to the one named",
                       addPassesBefore, [](function_ref<void(const detail::PassOptions &)>) {});
}

LogicalResult lower(ModuleOp module, const Settings &settings, Stage from, Stage to) {
  PassManager manager(module.getContext());
  // The verifiers of our own dialects, above all that of the bounds, are part of every compile.
  // After those dialects are gone, verifying would take longer than the passes do.
  manager.enableVerifier(from < Stage::Threads);
  (void)applyPassManagerCLOptions(manager);
  applyDefaultTimingPassManagerCLOptions(manager);
  for (const Entry &entry : kPipeline)
    if (entry.stage > from && entry.stage <= to)
      manager.addPass(entry.create([&]() -> const Settings & { return settings; }));
  return manager.run(module);
}

} // namespace ringsmith
