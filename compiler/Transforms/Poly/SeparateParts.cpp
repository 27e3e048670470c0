// poly-separate-parts, which Passes.td describes.
#include "compiler/Transforms/Poly/Passes.h"

#include "llvm/ADT/TypeSwitch.h"

#include <map>
#include <set>

using namespace mlir;
using namespace ringsmith::poly;

namespace ringsmith {
namespace {

/// How a value is cut.
struct Cuts {
  /// A bit for each axis whose indices are taken one by one.
  unsigned axes = 0;
  /// The limbs that start a part, besides the first.
  std::set<unsigned> limbs;
};

unsigned withBit(unsigned mask, unsigned position, bool bit) {
  unsigned low = mask & ((1U << position) - 1);
  return (mask - low) << 1 | unsigned(bit) << position | low;
}

unsigned withoutBit(unsigned mask, unsigned position) {
  return mask >> (position + 1) << position | (mask & ((1U << position) - 1));
}

/// Cutting an axis copies every operation on it once for each index. Three copies cover the factors
/// and the result of a product of two linear polynomials, whose parts are all treated differently.
bool isLong(Value value, uint64_t axis) { return typeOf(value).getShape()[axis] > 3; }

/// Whether this is a long stack of what its users can address where it lies. Such a stack is cut
/// like any other value, but never along its own axis.
bool isList(Value value) {
  auto stack = value.getDefiningOp<StackOp>();
  return stack && isLong(value, stack.getAxis()) && stack.getInputs().size() <= kMaxListEntries &&
         llvm::all_of(stack.getInputs(), isView);
}

/// Whether a value lies in memory, where each user can address the part that it likes.
bool isAddressed(Value value) {
  auto stack = value.getDefiningOp<StackOp>();
  return liesInMemory(value) || (stack && isLong(value, stack.getAxis()) && !isList(value)) ||
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           auto take = dyn_cast<TakeOp>(user);
           return take && isLong(value, take.getAxis());
         });
}

/// Finds the fewest cuts on which all operations agree.
class CutAnalysis {
public:
  explicit CutAnalysis(Block &block) {
    addressed.insert_range(block.getArguments());
    for (Operation &op : block.without_terminator()) {
      for (Value result : op.getResults()) {
        cuts[result] = {};
        if (isAddressed(result))
          addressed.insert(result);
      }
    }
    do {
      changed = false;
      for (Operation &op : block.without_terminator())
        visit(&op);
      for (Operation &op : llvm::reverse(block.without_terminator()))
        visit(&op);
    } while (changed);
  }

  /// As it is computed, and as its users see it.
  Cuts of(Value value) const { return cuts.lookup(value); }
  Cuts asUsed(Value value) const { return inMemory(value) ? Cuts() : of(value); }
  bool inMemory(Value value) const { return addressed.contains(value); }

private:
  struct End {
    Cuts &cuts;
    PolyType type;
  };

  void visit(Operation *op) {
    if (isa<RoutineOp>(op))
      return;
    // What lies in memory is cut by the operation that computes it, and by none that uses it.
    auto used = [&](Value operand) {
      unseen = Cuts();
      return End{inMemory(operand) ? unseen : cuts.find(operand)->second, typeOf(operand)};
    };
    End result{cuts[op->getResult(0)], typeOf(op->getResult(0))};
    Value input = op->getOperand(0);
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](TakeOp take) { linkAcrossAxis(used(input), result, take.getAxis(), true); })
        .Case([&](SumOp sum) { linkAcrossAxis(used(input), result, sum.getAxis(), false); })
        .Case([&](BroadcastOp broadcast) {
          linkAcrossAxis(result, used(input), broadcast.getAxis(), false);
        })
        .Case([&](StackOp stack) {
          for (Value part : stack.getInputs())
            linkAcrossAxis(result, used(part), stack.getAxis(), !isList(stack));
        })
        .Case([&](TakeLimbsOp take) {
          End whole = used(input);
          linkAxes(whole, result);
          linkLimbsOnward(whole, result, take.getFirst());
        })
        .Case([&](JoinLimbsOp join) {
          unsigned first = 0;
          for (Value part : join.getInputs()) {
            link(result, used(part), first);
            first += typeOf(part).getLimbCount();
          }
        })
        .Default([&](Operation *) {
          for (Value operand : op->getOperands())
            isa<ConversionOp>(op) ? linkAxes(used(operand), result)
                                  : link(used(operand), result, 0);
        });
  }

  void link(End whole, End part, unsigned first) {
    linkAxes(whole, part);
    linkLimbs(whole, part, first);
  }

  void linkAxes(End a, End b) {
    cutAxes(a, b.cuts.axes);
    cutAxes(b, a.cuts.axes);
  }

  void linkAcrossAxis(End wide, End narrow, unsigned axis, bool taken) {
    cutAxes(wide, withBit(narrow.cuts.axes, axis, taken));
    cutAxes(narrow, withoutBit(wide.cuts.axes, axis));
    linkLimbs(wide, narrow, 0);
  }

  void linkLimbs(End whole, End part, unsigned first) {
    for (unsigned limb : part.cuts.limbs)
      cutLimb(whole, first + limb);
    linkLimbsOnward(whole, part, first);
  }

  void linkLimbsOnward(End whole, End part, unsigned first) {
    cutLimb(whole, first);
    cutLimb(whole, first + part.type.getLimbCount());
    for (unsigned limb : whole.cuts.limbs)
      cutLimb(part, int64_t(limb) - first);
  }

  void cutAxes(End end, unsigned axes) {
    axes &= (1U << end.type.getRank()) - 1;
    changed |= &end.cuts != &unseen && (axes & ~end.cuts.axes) != 0;
    end.cuts.axes |= axes;
  }

  void cutLimb(End end, int64_t limb) {
    if (limb > 0 && limb < end.type.getLimbCount())
      changed |= end.cuts.limbs.insert(limb).second && &end.cuts != &unseen;
  }

  DenseSet<Value> addressed;
  Cuts unseen;
  DenseMap<Value, Cuts> cuts;
  bool changed = false;
};

/// A part of a value: some consecutive limbs, at one index or all of each axis.
struct Part {
  static constexpr int64_t kAll = -1;

  std::vector<int64_t> index;
  unsigned first = 0;
  unsigned count = 0;

  auto operator<=>(const Part &) const = default;

  Part withAxis(unsigned axis, int64_t at) const {
    Part part = *this;
    part.index.insert(part.index.begin() + axis, at);
    return part;
  }

  Part withoutAxis(unsigned axis) const {
    Part part = *this;
    part.index.erase(part.index.begin() + axis);
    return part;
  }

  /// Where an axis lies once the indexed ones before it are gone.
  unsigned positionOf(unsigned axis) const {
    return llvm::count(ArrayRef(index).take_front(axis), kAll);
  }

  PolyType typeIn(PolyType whole) const {
    SmallVector<int64_t> shape;
    for (auto [at, extent] : llvm::zip(index, whole.getShape()))
      if (at == kAll)
        shape.push_back(extent);
    return whole.with(shape).with(whole.getRing().slice(first, count));
  }
};

/// Builds the parts that the results need, and no others.
class Separator {
public:
  explicit Separator(Block &block) : cuts(block), b(block.getTerminator()) {}

  /// The value again, stacked and joined from its parts.
  Value assemble(Value value, std::vector<int64_t> index = {}) {
    PolyType type = typeOf(value);
    unsigned axis = index.size();
    if (axis == type.getRank())
      return joinLimbs(value, index, cuts.of(value), &Separator::computed);
    index.push_back(Part::kAll);
    if (!(cuts.of(value).axes >> axis & 1))
      return assemble(value, index);

    SmallVector<Value> parts;
    for (index[axis] = 0; index[axis] < type.getShape()[axis]; ++index[axis])
      parts.push_back(assemble(value, index));
    unsigned position = Part{index}.positionOf(axis);
    return StackOp::create(b, value.getLoc(),
                           typeOf(parts.front()).withAxis(position, int64_t(parts.size())), parts,
                           position);
  }

private:
  Value joinLimbs(Value value, const std::vector<int64_t> &index, const Cuts &at,
                  Value (Separator::*get)(Value, const Part &)) {
    std::set<unsigned> ends = at.limbs;
    ends.insert(typeOf(value).getLimbCount());
    SmallVector<Value> parts;
    unsigned first = 0;
    for (unsigned end : ends) {
      parts.push_back((this->*get)(value, {index, first, end - first}));
      first = end;
    }
    if (parts.size() == 1)
      return parts.front();
    return JoinLimbsOp::create(b, value.getLoc(), Part{index, 0, first}.typeIn(typeOf(value)),
                               parts);
  }

  /// A part as a user gets it.
  Value partOf(Value value, const Part &part) {
    if (!cuts.inMemory(value))
      return computed(value, part);
    Value &known = addressed[{value.getAsOpaquePointer(), part}];
    if (!known) {
      Value &whole = wholes[value.getAsOpaquePointer()];
      whole = whole ? whole : assemble(value);
      known = address(whole, part);
    }
    return known;
  }

  Value computed(Value value, const Part &part) {
    Value &known = built[{value.getAsOpaquePointer(), part}];
    if (!known)
      known = liesInMemory(value) ? value : build(value.getDefiningOp(), part);
    return known;
  }

  /// Limbs that may be fewer than one of the value's own parts has.
  Value limbsOf(Value value, const Part &part) {
    if (cuts.inMemory(value))
      return partOf(value, part);
    std::set<unsigned> ends = cuts.of(value).limbs;
    ends.insert({0, typeOf(value).getLimbCount()});
    auto end = ends.upper_bound(part.first);
    unsigned first = *std::prev(end);
    Value own = computed(value, {part.index, first, *end - first});
    return address(own, {{}, part.first - first, part.count});
  }

  Value address(Value value, const Part &part) {
    for (size_t axis = part.index.size(); axis-- > 0;)
      if (part.index[axis] != Part::kAll)
        value = TakeOp::create(b, value.getLoc(), typeOf(value).withoutAxis(axis), value,
                               part.index[axis], axis);
    PolyType type = typeOf(value);
    if (part.count == type.getLimbCount())
      return value;
    return TakeLimbsOp::create(b, value.getLoc(),
                               type.with(type.getRing().slice(part.first, part.count)), value,
                               part.first);
  }

  Value build(Operation *op, const Part &part) {
    Value input = op->getOperand(0);
    PolyType type = part.typeIn(typeOf(op->getResult(0)));
    if (isa<ConversionOp>(op))
      return convert(op, part);
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](TakeOp take) {
          return partOf(input, part.withAxis(take.getAxis(), int64_t(take.getIndex())));
        })
        .Case([&](SliceOp slice) -> Value {
          Part source = part;
          unsigned axis = slice.getAxis();
          if (part.index[axis] == Part::kAll)
            return SliceOp::create(b, op->getLoc(), type, partOf(input, part), slice.getFirst(),
                                   part.positionOf(axis));
          source.index[axis] += int64_t(slice.getFirst());
          return partOf(input, source);
        })
        .Case([&](StackOp stack) -> Value {
          unsigned axis = stack.getAxis();
          auto entryOf = [&](Value entry) { return partOf(entry, part.withoutAxis(axis)); };
          if (part.index[axis] != Part::kAll)
            return entryOf(stack.getInputs()[part.index[axis]]);
          return StackOp::create(b, op->getLoc(), type,
                                 llvm::map_to_vector(stack.getInputs(), entryOf),
                                 part.positionOf(axis));
        })
        .Case([&](TakeLimbsOp take) {
          return limbsOf(input, {part.index, part.first + unsigned(take.getFirst()), part.count});
        })
        .Case([&](JoinLimbsOp join) {
          unsigned first = part.first;
          auto source = join.getInputs().begin();
          for (; first >= typeOf(*source).getLimbCount(); ++source)
            first -= typeOf(*source).getLimbCount();
          return partOf(*source, {part.index, first, part.count});
        })
        .Case([&](BroadcastOp broadcast) -> Value {
          unsigned axis = broadcast.getAxis();
          Value narrow = partOf(input, part.withoutAxis(axis));
          if (part.index[axis] != Part::kAll)
            return narrow;
          return BroadcastOp::create(b, op->getLoc(), type, narrow, part.positionOf(axis));
        })
        .Case([&](SumOp sum) { return buildSum(sum, part, type); })
        .Default([&](Operation *) {
          auto operands = llvm::map_to_vector(op->getOperands(),
                                              [&](Value operand) { return partOf(operand, part); });
          Value result = clone(op, operands, type);
          if (auto constants = op->getAttrOfType<DenseI64ArrayAttr>("constants"))
            result.getDefiningOp()->setAttr(
                "constants",
                b.getDenseI64ArrayAttr(constants.asArrayRef().slice(part.first, part.count)));
          return result;
        });
  }

  Value buildSum(SumOp sum, const Part &part, PolyType type) {
    unsigned axis = sum.getAxis();
    if (!(cuts.asUsed(sum.getInput()).axes >> axis & 1))
      return SumOp::create(b, sum.getLoc(), type,
                           partOf(sum.getInput(), part.withAxis(axis, Part::kAll)),
                           part.positionOf(axis));
    Value total;
    for (int64_t at = 0; at < sum.getInput().getType().getShape()[axis]; ++at) {
      Value term = partOf(sum.getInput(), part.withAxis(axis, at));
      total = total ? AddOp::create(b, sum.getLoc(), total, term) : term;
    }
    return total;
  }

  /// A conversion reads all limbs of its source. A digit's axis is its own, so it stays whole.
  Value convert(Operation *op, const Part &part) {
    Value input = op->getOperand(0);
    unsigned rank = typeOf(input).getRank();
    bool takesDigit = part.index.size() > rank && part.index.back() != Part::kAll;
    PolyType type = part.typeIn(typeOf(op->getResult(0)));
    if (takesDigit) {
      Value digits = computed(op->getResult(0), part.withoutAxis(rank).withAxis(rank, Part::kAll));
      return TakeOp::create(b, op->getLoc(), type, digits, part.index.back(), type.getRank());
    }
    return clone(op,
                 joinLimbs(input, ArrayRef(part.index).take_front(rank), cuts.asUsed(input),
                           &Separator::partOf),
                 type);
  }

  Value clone(Operation *op, ValueRange operands, Type type) {
    Operation *copy = b.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(type);
    return copy->getResult(0);
  }

  CutAnalysis cuts;
  OpBuilder b;
  std::map<std::pair<void *, Part>, Value> built, addressed;
  std::map<void *, Value> wholes;
};

} // namespace

#define GEN_PASS_DEF_SEPARATEPARTS
#include "compiler/Transforms/Poly/Passes.h.inc"

namespace {

struct SeparatePartsPass : impl::SeparatePartsBase<SeparatePartsPass> {
  LogicalResult runOnFunction(func::FuncOp main) override {
    if (failed(requireRoutines(main)))
      return failure();
    Block &block = main.front();
    Separator separator(block);
    SmallVector<Operation *> old;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (!isa<RoutineOp, func::ReturnOp>(op)) {
        old.push_back(op);
        continue;
      }
      for (OpOperand &whole : op->getOpOperands())
        if (isPoly(whole.get()))
          whole.set(separator.assemble(whole.get()));
      if (op != block.getTerminator())
        op->moveBefore(block.getTerminator());
    }
    for (Operation *op : llvm::reverse(old))
      op->erase();
    return success();
  }
};

} // namespace
} // namespace ringsmith
