// Checks what the dialect's verifiers cannot see: that the module as a whole is a program which
// can be compiled with these settings. The passes after it rely on that.
#include "compiler/Passes/Passes.h"
#include "compiler/Support/Program.h"
#include "dialects/Wide/Wide.h"
#include "runtime/include/ringsmith_format.h"

using namespace mlir;

namespace ringsmith {

static LogicalResult checkType(Type type, Location location, poly::RingAttr &first,
                               const Settings &settings) {
  auto polynomial = dyn_cast<poly::PolyType>(type);
  if (!polynomial)
    return emitError(location) << "a program works on polynomials, not on " << type;
  poly::RingAttr ring = polynomial.getRing();
  if (!first)
    first = ring;
  if (ring.getN() != first.getN() || ring.getCyclic() != first.getCyclic())
    return emitError(location) << "all rings of a program must share n, and be all cyclic or none";
  uint64_t largest = *llvm::max_element(ring.getModuli());
  if (settings.storageBytes == 4 && largest >> 31 != 0)
    return emitError(location) << "u32 storage needs moduli below 2^31, but one is " << largest;
  return success();
}

static LogicalResult checkIntegerProgram(func::FuncOp main, const Settings &settings) {
  if (settings.storageBytes == 4)
    return emitError(main.getLoc()) << "u32 storage is for residues; integers are in 64-bit words";
  for (Type type : llvm::concat<const Type>(main.getArgumentTypes(), main.getResultTypes())) {
    auto integers = dyn_cast<wide::IntType>(type);
    if (!integers)
      return emitError(main.getLoc()) << "a program on integers has no operand of type " << type;
    if (integers.getRank() >= RS_FORMAT_MAX_RANK)
      return emitError(main.getLoc())
             << "an operand of integers has at most " << RS_FORMAT_MAX_RANK - 1 << " axes";
  }
  for (Operation &op : main.front().without_terminator())
    if (!isa_and_nonnull<wide::WideDialect>(op.getDialect()) || op.hasTrait<wide::Lowered>())
      return emitError(op.getLoc()) << "a program on integers cannot have " << op.getName();
  return success();
}

LogicalResult checkProgram(ModuleOp module, const Settings &settings) {
  func::FuncOp main = mainOf(module);
  if (!main || !llvm::hasSingleElement(*module.getBody()) || !main.getBody().hasOneBlock())
    return emitError(module.getLoc()) << "a program is one func.func with one block";
  if (main.getNumResults() == 0)
    return emitError(main.getLoc()) << "a program must return something";
  // The passes keep their own records in these places.
  module->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  main.removeArgAttrsAttr();
  main.removeResAttrsAttr();
  if (isa<wide::IntType>(main.getResultTypes().front()))
    return checkIntegerProgram(main, settings);

  poly::RingAttr first;
  for (Type type : llvm::concat<const Type>(main.getArgumentTypes(), main.getResultTypes())) {
    if (failed(checkType(type, main.getLoc(), first, settings)))
      return failure();
    unsigned limbs = cast<poly::PolyType>(type).getLimbCount();
    if (limbs > poly::RingAttr::kMaxLimbs)
      return emitError(main.getLoc())
             << "an operand has at most " << poly::RingAttr::kMaxLimbs << " moduli, not " << limbs;
  }
  for (Operation &op : main.front().without_terminator()) {
    if (!isa_and_nonnull<poly::PolyDialect>(op.getDialect()))
      return emitError(op.getLoc()) << "a program has poly operations only, not " << op.getName();
    if (failed(checkType(op.getResult(0).getType(), op.getLoc(), first, settings)))
      return failure();
  }
  return success();
}

} // namespace ringsmith
