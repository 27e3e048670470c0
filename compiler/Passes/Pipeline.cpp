#include "compiler/Passes/Pipeline.h"
#include "compiler/Support/Program.h"
#include "compiler/Wide/Passes.h"
#include "dialects/Wide/Wide.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace ringsmith {
namespace {

struct Entry {
  /// The stage that this pass helps to reach.
  Stage stage;
  StringLiteral name;
  PassFunction *run;
  /// The attribute of the module that shows that the passes before it have run.
  StringLiteral needs;
  StringLiteral summary;
};

constexpr std::array<Entry, 22> kPipeline = {{
    {Stage::Poly, "poly-check-program", checkProgram, "", "Check the module as a whole"},
    {Stage::Tile, "wide-split-long-integers", splitLongIntegers, "", "Cut integers into digits"},
    {Stage::Tile, "wide-expand-products", expandProducts, "", "Choose how integers multiply"},
    {Stage::Tile, "wide-form-routines", formRoutines, "", "Fuse the operations on integers"},
    {Stage::Tile, "poly-separate-parts", separateParts, "", "Cut values where their uses differ"},
    {Stage::Tile, "poly-place-transforms", placeTransforms, "", "Multiply between transforms"},
    {Stage::Tile, "tile-split-transforms", splitTransforms, "", "Lower to passes over arrays"},
    {Stage::Tile, "tile-fold-constants", foldConstants, kBasis, "Merge products by constants"},
    {Stage::Tile, "tile-truncate-transforms", truncateTransforms, kBasis,
     "Multiply pairs of entries"},
    {Stage::Tile, "tile-select-arithmetic", selectArithmetic, kBasis,
     "Choose words and reductions"},
    {Stage::Tile, "tile-fuse", fuse, kPasses, "Form bodies and launches"},
    {Stage::Tile, "tile-assign-layouts", assignLayouts, kBasis, "Form phases and exchanges"},
    {Stage::Tile, "tile-plan-buffers", planBuffers, kBasis, "Place buffers and order launches"},
    {Stage::Threads, "tile-distribute", distribute, kArithmetic, "Emit the code of one thread"},
    {Stage::Threads, "modarith-merge-products", mergeProducts, "", "Reduce sums of products once"},
    {Stage::Threads, "modarith-place-corrections", placeCorrections, "", "Bound every word"},
    {Stage::Threads, "modarith-lower", lowerArithmetic, modarith::kModuliAttribute,
     "Expand modular operations"},
    {Stage::Kernels, "tile-trim-products", trimProducts, "", "Leave sums and masks to products"},
    {Stage::Kernels, "tile-serialize-threads", serializeThreads, "",
     "Loop over threads on the host"},
    {Stage::Kernels, "tile-shorten-lifetimes", shortenLifetimes, "",
     "Order work for few registers"},
    {Stage::Kernels, "tile-vectorize-threads", vectorizeThreads, "", "Run threads as vector lanes"},
    {Stage::LLVM, "tile-lower-to-llvm", lowerToLLVM, "", "Lower kernels to the LLVM dialect"},
}};

class EntryPass : public PassWrapper<EntryPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EntryPass)

  EntryPass(const Entry &entry, std::function<const Settings &()> settings)
      : entry(entry), settings(std::move(settings)) {}

  StringRef getName() const override { return entry.name; }
  StringRef getArgument() const override { return entry.name; }
  StringRef getDescription() const override { return entry.summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!entry.needs.empty() && !module->hasAttr(entry.needs)) {
      emitError(module.getLoc()) << entry.name << " needs the attribute " << entry.needs;
      signalPassFailure();
    } else if (failed(entry.run(module, settings()))) {
      signalPassFailure();
    }
  }

private:
  const Entry &entry;
  std::function<const Settings &()> settings;
};

} // namespace

void registerDialects(DialectRegistry &registry) {
  registry.insert<poly::PolyDialect, wide::WideDialect, tile::TileDialect,
                  modarith::ModArithDialect, arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, LLVM::LLVMDialect, math::MathDialect, scf::SCFDialect>();
}

void registerPasses(const std::function<const Settings &()> &settings) {
  for (const Entry &entry : kPipeline)
    registerPass([&entry, settings] { return std::make_unique<EntryPass>(entry, settings); });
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
      manager.addPass(
          std::make_unique<EntryPass>(entry, [&]() -> const Settings & { return settings; }));
  return manager.run(module);
}

} // namespace ringsmith
