// poly-check-program, which Passes.td describes.
#include "compiler/Transforms/Poly/Passes.h"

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

#define GEN_PASS_DEF_CHECKPROGRAM
#include "compiler/Transforms/Poly/Passes.h.inc"

namespace {

struct CheckProgramPass : impl::CheckProgramBase<CheckProgramPass> {
  LogicalResult runOnFunction(func::FuncOp function) override {
    // Whatever else the user's tools wrote there would only change the program's fingerprint.
    getOperation()->setDiscardableAttrs(ArrayRef<NamedAttribute>());
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    if (auto *other =
            dyn_cast<poly::SourceDialect>(&function.getResultTypes().front().getDialect()))
      return other->verifyProgram(function.getLoc(), function.getFunctionType(), function.front(),
                                  settings().storageBytes);

    bool isMain = function == findIn<func::FuncOp>(getOperation());
    SmallVector<Type> operands(function.getResultTypes());
    // An argument that is only repeated is of a smaller degree, and has the moduli of its repeat.
    // One that is passed on is checked in the callee.
    for (BlockArgument argument : function.getArguments())
      if (!poly::isPoly(argument) || argument.use_empty() ||
          !llvm::all_of(argument.getUsers(), llvm::IsaPred<poly::RepeatOp, func::CallOp>))
        operands.push_back(argument.getType());
    for (Type type : operands)
      if (failed(checkType(type, function.getLoc(), first, settings())))
        return failure();
    for (Type type :
         llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
      if (unsigned limbs = cast<poly::PolyType>(type).getLimbCount();
          isMain && limbs > poly::RingAttr::kMaxLimbs)
        return emitError(function.getLoc())
               << "an operand has at most " << poly::RingAttr::kMaxLimbs << " moduli, not "
               << limbs;
    for (Operation &op : function.front().without_terminator()) {
      if (isa<func::CallOp>(op) && llvm::all_of(op.getResults(), poly::isPoly))
        continue;
      if (!isa_and_nonnull<poly::PolyDialect>(op.getDialect()))
        return emitError(op.getLoc()) << "a program has poly operations only, not " << op.getName();
      if (failed(checkType(op.getResult(0).getType(), op.getLoc(), first, settings())))
        return failure();
    }
    return success();
  }

  /// The first ring of any function.
  poly::RingAttr first;
};

} // namespace
} // namespace ringsmith
