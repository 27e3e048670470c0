// Builders and verifiers of the thread dialect.
#include "dialects/Thread/Thread.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::thread;

#include "dialects/Thread/ThreadDialect.cpp.inc"
#include "dialects/Thread/ThreadEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/Thread/ThreadAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/Thread/ThreadOps.cpp.inc"

void ThreadDialect::initialize() {
  addAttributes<CallAttr, FactsAttr>();
  addOperations<
#define GET_OP_LIST
#include "dialects/Thread/ThreadOps.cpp.inc"
      >();
}

void KernelOp::build(OpBuilder &b, OperationState &state, StringRef name, int64_t threads) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = b.getStringAttr(name);
  properties.threads = b.getI64IntegerAttr(threads);
  ensureTerminator(*state.addRegion(), b, state.location);
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  if (!symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr()))
    return emitOpError() << "names no kernel";
  if (getGrid().size() != 3 || getBases().size() != getWords().size())
    return emitOpError() << "needs a grid of three axes, and a base for each word";
  return success();
}

LogicalResult MmaOp::verify() {
  if ((getWords().size() != 7 && getWords().size() != 10) || getSums().size() != 4)
    return emitOpError() << "takes seven or ten words and gives four";
  return success();
}
