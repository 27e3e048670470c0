// tile-split-transforms, which Passes.td describes.
#include "compiler/Conversion/PolyToTile/Basis.h"
#include "compiler/Conversion/PolyToTile/Census.h"
#include "compiler/Conversion/PolyToTile/Passes.h"
#include "compiler/Conversion/PolyToTile/Patterns.h"
#include "compiler/Conversion/PolyToTile/Place.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith {
namespace {

using poly::PolyType;
using poly::typeOf;

class Splitter {
public:
  Splitter(OpBuilder &builder, BasisBuilder &basis, ArrayRef<int32_t> passes, ArrayRef<Cut> cuts)
      : b(builder), basis(basis), passes(passes), cuts(cuts) {}

  tile::BufferType bufferFor(Type type) {
    if (auto polynomials = dyn_cast<PolyType>(type))
      return b.getType<tile::BufferType>(llvm::product_of(polynomials.getShape()) *
                                         polynomials.getLimbCount());
    int64_t words = llvm::product_of(cast<poly::OperandType>(type).getWordShape());
    return b.getType<tile::BufferType>(
        llvm::divideCeilSigned(words, int64_t(1) << llvm::sum_of(passes)));
  }

  /// One buffer for values that lie one after another.
  tile::BufferType bufferFor(TypeRange types) {
    return b.getType<tile::BufferType>(llvm::sum_of(
        llvm::map_range(types, [&](Type type) { return bufferFor(type).getLimbs(); })));
  }

  /// Where such values lie, from a place without axes on.
  SmallVector<Place> placesFrom(Place start, TypeRange types) {
    return llvm::map_to_vector(types, [&](Type type) {
      return std::exchange(start, start.fromLimb(bufferFor(type).getLimbs())).denseFromStart(type);
    });
  }

  void bind(Value value, Value buffer) { places[value] = Place::wholeOf(buffer, value.getType()); }

  /// A routine takes whole buffers. It writes the given one, or a new one.
  void call(poly::RoutineOp routine, Value output = {}) {
    Location location = routine.getLoc();
    Value result = routine->getResult(0);
    bind(result, output ? output : tile::AllocOp::create(b, location, bufferFor(result.getType())));
    SmallVector<Value> views;
    SmallVector<int64_t> limbs;
    for (Value array : llvm::concat<Value>(routine->getResults(), routine->getOperands())) {
      Value buffer = (poly::liesInMemory(array) ? placeOf(array) : copyOf(array)).getBuffer();
      views.push_back(Place::wholeOf(buffer, b.getNoneType()).view(b));
      limbs.push_back(cast<tile::BufferType>(buffer.getType()).getLimbs());
    }
    IRMapping arguments;
    routine->getRegion(0).cloneInto(&tile::CallOp::create(b, location, views.front(),
                                                          ArrayRef(views).drop_front(), limbs,
                                                          /*callee=*/StringAttr())
                                         .getRegion(),
                                    arguments);
  }

  /// A function writes its results to the given place, or to a new buffer.
  void call(func::CallOp op, const Place *output) {
    tile::BufferType results = bufferFor(op.getResultTypes());
    Place start = output ? output->denseFromStart()
                         : Place::wholeOf(tile::AllocOp::create(b, op.getLoc(), results), {});
    for (auto [result, place] : llvm::zip(op.getResults(), placesFrom(start, op.getResultTypes())))
      places[result] = place;
    SmallVector<Value> inputs;
    SmallVector<int64_t> limbs = {results.getLimbs()};
    for (Value operand : op.getOperands()) {
      Place place = placeOf(operand);
      inputs.push_back(
          (place.isDense(typeOf(operand)) ? place : copyOf(operand)).denseFromStart().view(b));
      limbs.push_back(bufferFor(operand.getType()).getLimbs());
    }
    tile::CallOp::create(b, op.getLoc(), start.view(b), inputs, limbs,
                         op.getCalleeAttr().getAttr());
  }

  /// Stores [value factors + offsets]_q. Empty lists leave the value as it is.
  void store(Value value, const Place &place, ArrayRef<uint64_t> factors = {},
             ArrayRef<uint64_t> offsets = {}) {
    if (auto stack = value.getDefiningOp<poly::StackOp>()) {
      for (auto [index, part] : llvm::enumerate(stack.getInputs()))
        store(part, place.at(stack.getAxis(), int64_t(index)), factors, offsets);
      return;
    }
    if (auto join = value.getDefiningOp<poly::JoinLimbsOp>()) {
      size_t first = 0;
      for (Value part : join.getInputs()) {
        size_t count = typeOf(part).getLimbCount();
        auto slice = [&](ArrayRef<uint64_t> all) {
          return all.empty() ? all : all.slice(first, count);
        };
        store(part, place.fromLimb(int64_t(first)), slice(factors), slice(offsets));
        first += count;
      }
      return;
    }
    Value array = arrayOf(value);
    if (!isAll(factors, 1))
      array = scale(array, factors);
    if (!isAll(offsets, 0))
      array = offset(array, offsets);
    tile::StoreOp::create(b, value.getLoc(), place.view(b), array);
  }

private:
  static bool isAll(ArrayRef<uint64_t> words, uint64_t word) {
    return llvm::all_of(words, [&](uint64_t each) { return each == word; });
  }

  tile::ArrayType arrayFor(PolyType type) {
    return b.getType<tile::ArrayType>(type.getShape(), basis.indexOf(type.getRing()),
                                      type.getLimbCount());
  }

  template <typename Kind>
  Value constants(Location location, ArrayRef<uint64_t> values) {
    return tile::ConstantsOp::create(b, location, b.getType<Kind>(), asSigned(values));
  }

  Value scale(Value array, ArrayRef<uint64_t> factors) {
    return tile::ScaleOp::create(b, array.getLoc(), array,
                                 constants<tile::FactorsType>(array.getLoc(), factors));
  }

  Value offset(Value array, ArrayRef<uint64_t> terms) {
    return tile::OffsetOp::create(b, array.getLoc(), array,
                                  constants<tile::TermsType>(array.getLoc(), terms));
  }

  Place copyOf(Value value, ArrayRef<uint64_t> factors = {}, ArrayRef<uint64_t> offsets = {}) {
    auto key = std::tuple(value.getAsOpaquePointer(), Words(factors), Words(offsets));
    if (auto known = copies.find(key); known != copies.end())
      return known->second;
    Place place = Place::wholeOf(tile::AllocOp::create(b, value.getLoc(), bufferFor(typeOf(value))),
                                 typeOf(value));
    store(value, place, factors, offsets);
    return copies[key] = place;
  }

  /// Where the value lies. One that is computed is first stored.
  Place placeOf(Value value) {
    if (auto known = places.find(value); known != places.end())
      return known->second;
    Operation *op = value.getDefiningOp();
    Value input = op->getOperand(0);
    return llvm::TypeSwitch<Operation *, Place>(op)
        .Case([&](poly::TakeOp take) {
          return placeOf(input).at(take.getAxis(), int64_t(take.getIndex()));
        })
        .Case([&](poly::SliceOp slice) {
          return placeOf(input).sliced(slice.getAxis(), int64_t(slice.getFirst()),
                                       slice.getType().getShape()[slice.getAxis()]);
        })
        .Case([&](poly::TakeLimbsOp take) {
          return placeOf(input).fromLimb(int64_t(take.getFirst()));
        })
        .Case([&](poly::BroadcastOp along) { return placeOf(input).broadcast(along.getAxis()); })
        .Case([&](poly::AutomorphismOp map) {
          return placeOf(input).permuted(map.getElement(), map.getType().getRing().getOrder());
        })
        .Case([&](poly::RepeatOp) {
          return placeOf(input).repeated(
              llvm::Log2_64(typeOf(value).getRing().getN() / typeOf(input).getRing().getN()));
        })
        .Case([&](poly::StackOp stack) { return places[value] = placeOfStack(stack); })
        .Default([&](Operation *) { return copyOf(value); });
  }

  /// Views stay where they are. Anything else must be stored anyway, and so goes into one buffer.
  Place placeOfStack(poly::StackOp stack) {
    if (stack.getInputs().size() > poly::kMaxListEntries ||
        !llvm::all_of(stack.getInputs(), poly::isView))
      return copyOf(stack);
    auto entries = llvm::map_to_vector(stack.getInputs(), [&](Value x) { return placeOf(x); });
    std::optional<Place> list = Place::stack(entries, stack.getAxis());
    return list ? *list : copyOf(stack);
  }

  Value arrayOf(Value value) {
    if (Value known = arrays.lookup(value))
      return known;
    Value array =
        poly::isView(value) ? load(placeOf(value), typeOf(value)) : compute(value.getDefiningOp());
    return arrays[value] = array;
  }

  /// The array of an operand, by way of memory if the schedule cuts the program there.
  Value operandOf(Operation *user, Value value) {
    bool isCut =
        (isa<poly::InttOp>(user) && llvm::is_contained(cuts, Cut::BeforeInverse)) ||
        (value.getDefiningOp<poly::NttOp>() && llvm::is_contained(cuts, Cut::AfterForward));
    return isCut ? load(placeOf(value), typeOf(value)) : arrayOf(value);
  }

  Value load(const Place &place, PolyType type, Digits digits = {}) {
    Value view = place.view(b, type.getForm(), digits);
    return tile::LoadOp::create(b, view.getLoc(), arrayFor(type), view);
  }

  template <typename Op>
  Value map(Operation *op) {
    auto operands =
        llvm::map_to_vector(op->getOperands(), [&](Value x) { return operandOf(op, x); });
    return Op::create(b, op->getLoc(), operands.front().getType(), operands);
  }

  Value compute(Operation *op) {
    Value input = op->getOperand(0);
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](poly::AddOp) { return map<tile::AddOp>(op); })
        .Case([&](poly::SubOp) { return map<tile::SubOp>(op); })
        .Case([&](poly::MulOp) { return map<tile::MulOp>(op); })
        .Case([&](poly::NegOp) { return map<tile::NegOp>(op); })
        .Case([&](poly::ScaleOp by) {
          return scale(operandOf(op, input), asWords(by.getConstants()));
        })
        .Case([&](poly::OffsetOp by) {
          return offset(operandOf(op, input), asWords(by.getConstants()));
        })
        .Case([&](poly::NttOp) { return forward(arrayOf(input), passes, op->getLoc()); })
        .Case([&](poly::InttOp transform) { return inverse(transform); })
        .Case([&](poly::SumOp total) { return sum(total); })
        .Default([&](Operation *) { return mix(op); });
  }

  Value stages(Value array, ValueRange factors, int32_t low, int32_t high, bool inverse,
               Location location) {
    return tile::StagesOp::create(b, location, array.getType(), array, factors, low, high, inverse,
                                  /*truncated=*/false, /*twiddles=*/Value())
        .getResult(0);
  }

  /// The passes that end a forward transform.
  Value forward(Value array, ArrayRef<int32_t> remaining, Location location) {
    int32_t high = llvm::sum_of(remaining);
    for (int32_t bits : remaining) {
      array = stages(array, {}, high - bits, high, /*inverse=*/false, location);
      high -= bits;
    }
    return array;
  }

  Value inverse(poly::InttOp op) {
    poly::RingAttr ring = op.getType().getRing();
    Words factors = llvm::map_to_vector<6>(ring.getModuli(),
                                           [&](uint64_t q) { return inverseMod(ring.getN(), q); });
    Value input = op.getInput();
    if (auto scale = input.getDefiningOp<poly::ScaleOp>(); scale && input.hasOneUse()) {
      multiplyInto(factors, scale);
      input = scale.getInput();
    }
    Value array = operandOf(op, input);
    int32_t low = 0;
    for (int32_t bits : llvm::reverse(passes)) {
      SmallVector<Value> last;
      if (low + bits == llvm::sum_of(passes))
        last.push_back(constants<tile::FinalFactorsType>(op.getLoc(), factors));
      array = stages(array, last, low, low + bits, /*inverse=*/true, op.getLoc());
      low += bits;
    }
    return array;
  }

  static void multiplyInto(Words &factors, poly::ScaleOp scale) {
    for (auto [factor, constant, q] :
         llvm::zip(factors, scale.getConstants(), scale.getType().getRing().getModuli()))
      factor = mulMod(factor, constant, q);
  }

  /// tile.sum runs along the last axis. Any other is first moved there, by a view.
  Value sum(poly::SumOp op) {
    // The digits then lie in memory between two passes anyway, where a view can step over one.
    if (passes.size() > 1 && cuts.empty())
      if (std::optional<DigitProduct> product = DigitProduct::match(op))
        return sumAroundOwnDigit(op, *product);
    PolyType type = op.getInput().getType();
    unsigned axis = op.getAxis();
    Value terms;
    if (axis + 1 == type.getRank()) {
      terms = operandOf(op, op.getInput());
    } else {
      terms = load(placeOf(op.getInput()).withAxisLast(axis),
                   op.getType().withAxis(type.getRank() - 1, type.getShape()[axis]));
    }
    return tile::SumOp::create(b, op.getLoc(), arrayFor(op.getType()), terms);
  }

  /// Under its own moduli a digit is the value that it was cut from, whose evaluations are known.
  /// So each limb sums the other digits, and adds that value's product.
  Value sumAroundOwnDigit(poly::SumOp op, DigitProduct product) {
    Location location = op.getLoc();
    PolyType type = op.getType();
    auto size = int64_t(product.raise.getSize());
    Place factors = placeOf(product.factors);
    if (factors.listsLastAxis())
      factors = copyOf(product.factors);
    Value own = typeOf(product.evaluations) == type ? arrayOf(product.evaluations)
                                                    : load(placeOf(product.evaluations), type);
    Value total =
        tile::MulOp::create(b, location, own, load(factors, type, {.own = true, .size = size}));
    int64_t count = op.getInput().getType().getShape().back();
    if (count == 1)
      return total;

    PolyType terms = type.withAxis(type.getRank(), count - 1);
    Value digits = otherDigits.lookup(product.raise);
    if (!digits) {
      int32_t logN = llvm::sum_of(passes);
      Value columns = stages(mix(product.raise, /*skipsOwn=*/true), {}, logN - passes.front(), logN,
                             /*inverse=*/false, location);
      Type all = product.raise.getType();
      Place place = Place::wholeOf(tile::AllocOp::create(b, location, bufferFor(all)), all,
                                   int64_t(otherDigits.size()));
      tile::StoreOp::create(b, location, place.view(b), columns);
      digits = forward(load(place, terms, {.others = true, .size = size}), passes.drop_front(),
                       location);
      otherDigits[product.raise] = digits;
    }
    Value products = tile::MulOp::create(b, location, digits,
                                         load(factors, terms, {.others = true, .size = size}));
    return tile::AddOp::create(b, location,
                               tile::SumOp::create(b, location, arrayFor(type), products), total);
  }

  Value mix(Operation *op, bool skipsOwn = false) {
    poly::ConversionMatrix matrix = cast<poly::ConversionOp>(op).getMatrix();
    Value source = op->getOperand(0);
    PolyType type = typeOf(source);
    ArrayRef<uint64_t> moduli = type.getRing().getModuli();
    if (auto scale = source.getDefiningOp<poly::ScaleOp>();
        scale && poly::isView(scale.getInput())) {
      multiplyInto(matrix.factors, scale);
      source = scale.getInput();
    }

    // Whoever computes the sources also scales them. The mix does so only for those that lie ready,
    // and has no arithmetic for the one modulus beyond 62 bits.
    bool scaled = !isAll(matrix.factors, 1) || !isAll(matrix.offsets, 0);
    bool ready = poly::isView(source) && !source.getDefiningOp<poly::JoinLimbsOp>() &&
                 placeOf(source).isPlain() && !llvm::is_contained(moduli, kGoldilocks);
    Place place = ready ? placeOf(source) : copyOf(source, matrix.factors, matrix.offsets);
    if (!ready || !scaled) {
      matrix.factors.clear();
      matrix.offsets.clear();
    }

    bool corrected = matrix.correctionModulus != 0;
    auto value = b.getAttr<tile::MatrixAttr>(
        basis.indexOf(type.getRing()), moduli.size(), matrix.factors, matrix.offsets,
        corrected ? basis.indexOfAuxiliary(matrix.correctionModulus) : 0, matrix.weights,
        matrix.entries, matrix.biases);
    auto matrixType = b.getType<tile::MatrixType>(
        matrix.sourcesPerSum,
        std::bit_width(std::max(*llvm::max_element(moduli), matrix.correctionModulus)),
        /*digits=*/isa<poly::RaiseDigitsOp>(op), /*scaled=*/!matrix.factors.empty(),
        /*shifted=*/!isAll(matrix.offsets, 0), corrected,
        /*biased=*/!isAll(matrix.biases, 0), /*copy=*/matrix.sourcesPerSum == 1 && !corrected,
        skipsOwn);
    Value sources = place.view(b);
    return tile::MixOp::create(b, op->getLoc(), arrayFor(typeOf(op->getResult(0))), sources,
                               tile::MatrixOp::create(b, op->getLoc(), matrixType, value),
                               /*entries=*/Value());
  }

  OpBuilder &b;
  BasisBuilder &basis;
  ArrayRef<int32_t> passes;
  ArrayRef<Cut> cuts;
  DenseMap<Value, Value> arrays;
  /// The transformed digits of each raise_digits, without those of a limb's own.
  DenseMap<Operation *, Value> otherDigits;
  DenseMap<Value, Place> places;
  std::map<std::tuple<void *, Words, Words>, Place> copies;
};

/// Gives the program a buffer for each argument and result, and returns the places of the results.
/// Those of a callee share a buffer, so that a call writes only one.
SmallVector<Place> addBuffers(tile::ProgramOp program, func::FuncOp source, Splitter &splitter,
                              bool isMain) {
  auto add = [&](Type buffer) { return program.getBody()->addArgument(buffer, source.getLoc()); };
  for (Value argument : source.getArguments())
    splitter.bind(argument, add(splitter.bufferFor(argument.getType())));
  TypeRange results = source.getResultTypes();
  if (!isMain)
    return splitter.placesFrom(Place::wholeOf(add(splitter.bufferFor(results)), {}), results);
  return llvm::map_to_vector(
      results, [&](Type type) { return Place::wholeOf(add(splitter.bufferFor(type)), type); });
}

ArrayAttr signatureOf(func::FuncOp main, BasisBuilder &basis) {
  Builder b(main);
  SmallVector<Attribute> signature;
  for (Type type : llvm::concat<const Type>(main.getArgumentTypes(), main.getResultTypes())) {
    auto polynomials = dyn_cast<PolyType>(type);
    signature.push_back(
        b.getAttr<tile::OperandAttr>(type, polynomials ? basis.indexOf(polynomials.getRing()) : 0,
                                     /*output=*/signature.size() >= main.getNumArguments()));
  }
  return b.getArrayAttr(signature);
}

void lower(func::FuncOp source, BasisBuilder &basis, ArrayRef<int32_t> passes, ArrayRef<Cut> cuts,
           bool isMain) {
  OpBuilder b(source);
  Splitter splitter(b, basis, passes, cuts);
  auto program = tile::ProgramOp::create(
      b, source.getLoc(), source.getSymNameAttr(), basis.finish(), b.getDenseI32ArrayAttr(passes),
      isMain ? signatureOf(source, basis) : ArrayAttr(), ArrayAttr());
  b.createBlock(&program.getRegion());
  SmallVector<Place> outputs = addBuffers(program, source, splitter, isMain);
  Operation *end = source.front().getTerminator();

  // A call writes straight to an output if that is all that becomes of its results.
  auto fillsOutput = [&](Value value) {
    auto call = value.getDefiningOp<func::CallOp>();
    return call && call.getNumResults() == 1 && value.hasOneUse() && *value.user_begin() == end;
  };
  for (auto routine : source.getOps<poly::RoutineOp>()) {
    Value first = routine->getResult(0);
    if (auto call = dyn_cast<func::CallOp>(*routine)) {
      splitter.call(call,
                    fillsOutput(first) ? &outputs[first.use_begin()->getOperandNumber()] : nullptr);
      continue;
    }
    if (!llvm::is_contained(first.getUsers(), end))
      splitter.call(routine);
    for (auto [result, output] : llvm::zip(end->getOperands(), outputs))
      if (result == first)
        splitter.call(routine, output.getBuffer());
  }
  for (auto [result, output] : llvm::zip(end->getOperands(), outputs))
    if (poly::isPoly(result) && !fillsOutput(result))
      splitter.store(result, output);
  source.erase();
}

} // namespace

#define GEN_PASS_DEF_SPLITTRANSFORMS
#include "compiler/Conversion/PolyToTile/Passes.h.inc"

namespace {

struct SplitTransformsPass : impl::SplitTransformsBase<SplitTransformsPass> {
  LogicalResult requireLowerable(ArrayRef<func::FuncOp> functions) {
    DenseSet<StringRef> earlier;
    for (func::FuncOp function : functions) {
      if (failed(requireRoutines(function)))
        return failure();
      for (auto product : function.getOps<poly::MulOp>())
        if (product.getType().getForm() == poly::Form::Coeff)
          return mustFollow("poly-place-transforms");
      for (auto call : function.getOps<func::CallOp>())
        if (!earlier.contains(call.getCallee()))
          return mustFollow("poly-order-functions");
      earlier.insert(function.getSymName());
    }
    return success();
  }

  LogicalResult run(ModuleOp module) override {
    std::optional<SmallVector<func::FuncOp>> functions = sourceFunctions();
    if (!functions || failed(requireLowerable(*functions)))
      return failure();

    func::FuncOp main = functions->back();
    Census census(*functions);
    auto logN = int32_t(llvm::Log2_64(census.rings.front().getN()));
    const Schedule &schedule = settings().schedule;
    SmallVector<int32_t> passes(schedule.passes.begin(), schedule.passes.end());
    if (passes.empty())
      passes = census.choosePasses(settings());
    if (llvm::sum_of(passes) != logN)
      return scheduleError(main, {"passes"})
             << "add up to " << llvm::sum_of(passes) << " bits, but log N is " << logN;
    if (std::optional<StringRef> entry = schedule.findMismatch(passes.size()))
      return scheduleError(main, {*entry})
             << "needs one value, or one for each of the " << passes.size() << " \"passes\"";
    BasisBuilder basis(census.rings);
    for (func::FuncOp function : *functions)
      lower(function, basis, passes, schedule.cuts, function == main);
    // Corrections of conversions have added their moduli.
    for (auto program : module.getOps<tile::ProgramOp>())
      program.setBasisAttr(basis.finish());
    return success();
  }
};

} // namespace
} // namespace ringsmith
