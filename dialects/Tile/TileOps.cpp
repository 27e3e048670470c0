// Verifiers of the tile operations.
#include "dialects/Support/Aliases.h"
#include "dialects/Tile/Tile.h"

using namespace mlir;
using namespace ringsmith;
using namespace ringsmith::tile;

#include "dialects/Tile/TileDialect.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/Tile/TileOps.cpp.inc"

void TileDialect::initialize() {
  registerTypes();
  addInterfaces<Aliases<BasisAttr, LayoutAttr, MatrixAttr>>();
  addOperations<
#define GET_OP_LIST
#include "dialects/Tile/TileOps.cpp.inc"
      >();
}

LogicalResult ProgramOp::verify() {
  if (llvm::sum_of(getPasses()) != int32_t(getBasis().getLogN()))
    return emitOpError() << "needs passes that add up to log N";
  if (std::optional<ArrayAttr> arithmetic = getArithmetic();
      arithmetic && arithmetic->size() != getBasis().getModuli().size())
    return emitOpError() << "needs an arithmetic for each modulus";
  if (!llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<BufferType>))
    return emitOpError() << "takes buffers only";
  return success();
}

LogicalResult ViewOp::verify() {
  if (getType().getListAxis() || getStrides().size() != getType().getStrideCount())
    return emitOpError() << "needs one stride for each axis";
  if (getElement().has_value() != getType().isPermuted())
    return emitOpError() << "has an element exactly if it is permuted";
  if (getChannel().has_value() != getType().getLazy())
    return emitOpError() << "has a channel exactly if it is lazy";
  if (getDigitSize().has_value() != getType().knowsDigits() || getDigitSize() == 0)
    return emitOpError() << "has a digit size exactly if it depends on digits";
  if (getOffset() >= uint64_t(getBuffer().getType().getLimbs()))
    return emitOpError() << "starts outside its buffer";
  return success();
}

LogicalResult ListOp::verify() {
  std::optional<unsigned> axis = getType().getListAxis();
  auto fits = [&](Value entry) {
    auto view = entry.getDefiningOp<ViewOp>();
    return view && !view.getType().getLazy() && view.getType().listedAlong(*axis) == getType();
  };
  if (!axis || *axis >= getType().getRank() || getEntries().empty() ||
      !llvm::all_of(getEntries(), fits))
    return emitOpError() << "needs views of reduced residues that lack only its axis";
  return success();
}

SmallVector<ViewOp, 1> tile::viewsOf(Value value) {
  if (auto view = value.getDefiningOp<ViewOp>())
    return {view};
  auto list = value.getDefiningOp<ListOp>();
  return llvm::map_to_vector<1>(list ? list.getEntries() : ValueRange(),
                                [](Value entry) { return entry.getDefiningOp<ViewOp>(); });
}

LogicalResult StoreOp::verify() {
  if (!getView().getType().isPlain())
    return emitOpError() << "cannot write through an automorphism, a repeat or a list";
  return success();
}

LogicalResult MixOp::verify() {
  if (getView().getType().getLazy() || !getView().getType().isPlain())
    return emitOpError() << "needs reduced residues in their own order";
  return success();
}

LogicalResult StagedMixOp::verify() {
  MatrixType matrix = getMatrix().getType();
  StagingType staging = getStaging().getType();
  if (matrix.getScaled() || matrix.getSources() != staging.getLimbs() ||
      matrix.getBits() > 8 * staging.getBytes() ||
      staging.getCorrectionBits() != (matrix.getCorrected() ? matrix.getBits() : 0))
    return emitOpError() << "needs an unscaled matrix for just the limbs that are staged";
  return success();
}

LogicalResult StagesOp::verify() {
  if (getLow() >= getHigh())
    return emitOpError() << "needs at least one bit";
  if (getInputs().empty() || !llvm::equal(getInputs().getTypes(), getResultTypes()) ||
      !llvm::all_equal(getResultTypes()))
    return emitOpError() << "needs values and results of one type";
  if (!getFactors().empty() && (!getInverse() || getFactors().size() != getInputs().size()))
    return emitOpError() << "takes factors only when inverse, and then for every value";
  LayoutAttr layout = isFragment(getResult(0)) ? layoutOf(getResult(0)) : LayoutAttr();
  for (unsigned bit = getLow(); layout && bit < getHigh(); ++bit)
    if (!llvm::is_contained(layout.getRegisters(), bit))
      return emitOpError() << "needs bit " << bit << " in registers";
  return success();
}

LogicalResult SumOp::verify() {
  ArrayType input = getInput().getType();
  if (input.getRank() == 0 ||
      getType() != ArrayType::get(getContext(), input.getShape().drop_back(),
                                  input.getFirstModulus(), input.getLimbs()))
    return emitOpError() << "must drop the last leading axis and keep the rest";
  return success();
}

LogicalResult YieldOp::verify() {
  if (!llvm::equal(getTerms().getTypes(), getParentOp().getResultTypes()))
    return emitOpError() << "must match the sums of its loop";
  return success();
}

LogicalResult ExchangeOp::verify() {
  LayoutAttr from = layoutOf(getInput());
  LayoutAttr to = layoutOf(getResult());
  if (!from || !to || from.getBlocks() != to.getBlocks() ||
      from.getThreadCount() != to.getThreadCount())
    return emitOpError() << "needs two layouts with the same blocks and as many threads";
  return success();
}

PutOp GetOp::getPut() {
  for (Operation *op = getOperation(); op; op = op->getPrevNode())
    if (auto put = dyn_cast<PutOp>(op); put && put.getBuffer() == getBuffer())
      return put;
  return {};
}

LogicalResult GetOp::verify() {
  if (!getPut() || getPut().getReader() != layoutOf(getResult()))
    return emitOpError() << "must follow a put for its layout";
  return success();
}

int64_t BodyOp::getSharedBytes() {
  uint64_t end = 0;
  for (auto buffer : getOps<SharedOp>())
    end = std::max(end, buffer.getOffset() + buffer.getBytes());
  return int64_t(end);
}

LayoutAttr BodyOp::getAnyLayout() {
  LayoutAttr layout;
  walk([&](Operation *op) {
    if (writesArray(op))
      layout = layoutOf(op->getOperand(1));
  });
  return layout;
}

ProgramOp CallOp::getProgram() {
  for (Operation *op = (*this)->getParentOfType<ProgramOp>(); op && (op = op->getPrevNode());)
    if (auto program = dyn_cast<ProgramOp>(op);
        program && program.getFunctionAttr() == getCalleeAttr())
      return program;
  return {};
}

LogicalResult CallOp::verify() {
  if (getCallee().has_value() != getRegion().empty())
    return emitOpError() << "needs either a callee or a region";
  if (getLimbs().size() != getNumOperands())
    return emitOpError() << "needs limbs for each view";
  if (!getCallee())
    return success();
  ProgramOp program = getProgram();
  if (!program)
    return emitOpError() << "names no program before its own";
  auto limbs = llvm::map_to_vector(
      getLimbs(), [&](int64_t count) -> Type { return BufferType::get(getContext(), count); });
  std::ranges::rotate(limbs, limbs.begin() + 1);
  if (program.getRegion().empty() || !llvm::equal(limbs, program.getBody()->getArgumentTypes()))
    return emitOpError() << "does not match the buffers of its program";
  return success();
}

LogicalResult InstanceOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto body = symbols.lookupNearestSymbolFrom<BodyOp>(*this, getCalleeAttr());
  if (!body)
    return emitOpError() << "names no body";
  if (!llvm::equal(getBindings().getTypes(), body.getBody()->getArgumentTypes()) ||
      body.getRank() != getDomain().getRank())
    return emitOpError() << "does not match the arguments and rank of its body";
  if (getSkipped() > 0 && (getSkipped() >= getDomain().getLimbs() || !body.getShape().getPass()))
    return emitOpError() << "can skip only some limbs, and only of an NTT pass";
  return success();
}
