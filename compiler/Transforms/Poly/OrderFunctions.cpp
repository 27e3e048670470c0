// poly-order-functions, which Passes.td describes.
#include "compiler/Transforms/Poly/Passes.h"

using namespace mlir;

namespace ringsmith {
namespace {

/// Only a function that has calls changes, so any other keeps its fingerprint.
void removeUnneededCalls(func::FuncOp function) {
  if (function.getOps<func::CallOp>().empty())
    return;
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (op.use_empty() &&
        (isa<func::CallOp>(op) || isa_and_nonnull<poly::PolyDialect>(op.getDialect())))
      op.erase();
}

/// A depth-first search of the calls.
class CallOrder {
public:
  explicit CallOrder(ModuleOp module) : symbols(module) {}

  LogicalResult visit(func::FuncOp function) {
    removeUnneededCalls(function);
    running.insert(function);
    for (auto call : function.getOps<func::CallOp>()) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr());
      if (running.contains(callee))
        return emitError(call.getLoc())
               << call.getCallee() << " is called while it runs; a program has no branch that "
               << "could end a recursion, so write out each step";
      if (!ordered.contains(callee) && failed(visit(callee)))
        return failure();
    }
    running.erase(function);
    ordered.insert(function);
    return success();
  }

  /// Each function that was reached, after those that it calls.
  SetVector<func::FuncOp> ordered;

private:
  SymbolTable symbols;
  DenseSet<func::FuncOp> running;
};

} // namespace

#define GEN_PASS_DEF_ORDERFUNCTIONS
#include "compiler/Transforms/Poly/Passes.h.inc"

namespace {

struct OrderFunctionsPass : impl::OrderFunctionsBase<OrderFunctionsPass> {
  LogicalResult run(ModuleOp module) override {
    std::optional<SmallVector<func::FuncOp>> functions = sourceFunctions();
    if (!functions)
      return failure();
    // A function that stands alone may be private.
    auto *main = llvm::find_if(*functions, [&](func::FuncOp function) {
      return !function.isPrivate() || functions->size() == 1;
    });
    CallOrder order(module);
    if (failed(order.visit(*main)))
      return failure();
    for (func::FuncOp function : *functions)
      if (!order.ordered.contains(function))
        function.erase();
    for (func::FuncOp function : order.ordered)
      function->moveBefore(module.getBody(), module.getBody()->end());
    return success();
  }
};

} // namespace
} // namespace ringsmith
