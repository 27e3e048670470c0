// Parses and verifies the input as MLIR in our dialects, and prints what is accepted.
#include "dialects/ModArith/ModArith.h"
#include "dialects/Poly/Poly.h"
#include "dialects/Thread/Thread.h"
#include "dialects/Wide/Wide.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

using namespace ringsmith;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<mlir::func::FuncDialect, modarith::ModArithDialect, poly::PolyDialect,
                      thread::ThreadDialect, tile::TileDialect, wide::WideDialect>();
  mlir::ScopedDiagnosticHandler handler(
      &context, [](mlir::Diagnostic &diagnostic) { (void)diagnostic.str(); });
  // The parser reads the zero after the text.
  std::string text(reinterpret_cast<const char *>(data), size);
  if (auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context))
    module->print(llvm::nulls());
  return 0;
}
