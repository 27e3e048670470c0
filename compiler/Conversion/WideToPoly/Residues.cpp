#include "compiler/Conversion/WideToPoly/Residues.h"
#include "compiler/Support/Program.h"
#include "dialects/Support/NumberTheory.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ringsmith::wide {
namespace {

using poly::Form;
using poly::PolyType;
using poly::typeOf;

/// The primes of one width that are 1 modulo `order`, from the largest down.
class PrimeChain {
public:
  PrimeChain(unsigned bits, uint64_t order) : bits(bits), order(order) {}
  static PrimeChain goldilocks() {
    PrimeChain chain(64, 0);
    chain.primes.push_back(kGoldilocks);
    return chain;
  }

  /// A digit of this many bits is a residue of every prime.
  int64_t digitBits() const { return bits - 1; }

  /// The fewest primes from which wide.lift recovers integers of this width, or 0 if the chain is
  /// too short. Their product Q needs two spare bits, since wide.lift relies on |x| <= Q/4.
  unsigned countFor(Width width) {
    if (!width.isSigned && width.magnitude <= digitBits())
      return has(1) ? 1 : 0;
    APInt product(width.magnitude + 128, 1);
    unsigned count = 0;
    for (; product.logBase2() < width.magnitude + 2; ++count) {
      if (!has(count + 1))
        return 0;
      product *= primes[count];
    }
    return has(llvm::divideCeil(width.bits(), digitBits())) ? count : 0;
  }

  ArrayRef<uint64_t> first(unsigned count) const { return ArrayRef(primes).take_front(count); }

private:
  bool has(unsigned count) {
    while (primes.size() < count && order != 0) {
      uint64_t q = (primes.empty() ? (uint64_t(1) << bits) + 1 : primes.back()) - order;
      while (q >> (bits - 1) == 1 && !isPrime(q))
        q -= order;
      if (q >> (bits - 1) != 1)
        break;
      primes.push_back(q);
    }
    return primes.size() >= count;
  }

  unsigned bits;
  uint64_t order;
  Words primes;
};

/// If the value is a view that only repeats polynomials and drops axes of extent 1, returns for
/// each axis of the result the operand's axis that it follows, or -1 for a new axis.
std::optional<SmallVector<int64_t>> asBroadcast(Value value) {
  auto view = value.getDefiningOp<ViewOp>();
  if (!view || view.getOffsets().empty() ||
      !llvm::all_of(view.getOffsets(), [](int64_t offset) { return offset == 0; }))
    return std::nullopt;
  ArrayRef<int64_t> shape = view.getType().getShape();
  SmallVector<int64_t> sources(shape.size(), -1);
  int64_t previous = -1;
  for (auto [axis, extent] : llvm::enumerate(view.getInput().getType().getShape())) {
    ArrayRef<int64_t> row = view.getRow(axis);
    size_t steps = row.size() - llvm::count(row, 0);
    int64_t target = llvm::find(row, 1) - row.begin();
    if (steps == 0 && extent == 1)
      continue;
    if (steps != 1 || target <= previous || target == int64_t(row.size()) ||
        shape[target] != extent)
      return std::nullopt;
    sources[previous = target] = int64_t(axis);
  }
  if (sources.back() + 1 != view.getInput().getType().getRank() ||
      view.getOffsets().size() > PolyType::kMaxRank + 1)
    return std::nullopt;
  return sources;
}

Value withoutBroadcasts(Value value) {
  while (asBroadcast(value))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

class Transformer {
public:
  Transformer(ArrayRef<ConvolveOp> products, int64_t n, bool joinsSums)
      : b(products.front()->getLoc(), products.front()->getContext()), n(n),
        cyclic(llvm::none_of(products, [](ConvolveOp op) { return op.getNegacyclic(); })) {
    DenseSet<Operation *> transformed(products.begin(), products.end());
    for (Operation &op : *products.front()->getBlock()) {
      bool isRoot = transformed.contains(&op) || (joinsSums && sumsRoots(&op));
      if (!isRoot)
        continue;
      Value result = op.getResult(0);
      for (Value operand : op.getOperands()) {
        sharing.unionSets(&op, isa<ConvolveOp>(op) ? firstUserOf(operand, &op)
                                                   : operand.getDefiningOp());
        if (!isa<ConvolveOp>(op))
          roots.remove(operand);
      }
      roots.insert(result);
    }
  }

  uint64_t getOrder() const { return cyclic ? n : 2 * n; }

  /// The widest of the integers that come back from residues.
  Width widest() const {
    Width width;
    for (Value root : roots)
      width = width.either(widthOf(root));
    return width;
  }

  /// Products that share a factor get the same primes, so that the factor is transformed once.
  void run(PrimeChain &primes) {
    chain = &primes;
    DenseMap<Operation *, unsigned> counts;
    for (Value root : roots) {
      unsigned &count = counts[sharing.getLeaderValue(root.getDefiningOp())];
      count = std::max(count, chain->countFor(widthOf(root)));
    }
    for (Value root : roots) {
      b.setInsertionPoint(root.getDefiningOp());
      b.setLoc(root.getLoc());
      ring = ringOf(counts[sharing.getLeaderValue(root.getDefiningOp())]);
      root.replaceAllUsesWith(lift(evaluate(root), intOf(root)));
    }
  }

private:
  bool sumsRoots(Operation *op) const {
    auto sum = dyn_cast<SumOp>(op);
    return (isa<AddOp, SubOp>(op) || (sum && sum.getAxis() < sum.getType().getRank())) &&
           llvm::all_of(op->getOperands(),
                        [&](Value x) { return roots.contains(x) && x.hasOneUse(); });
  }

  Operation *firstUserOf(Value factor, Operation *user) {
    return firstUsers.try_emplace(withoutBroadcasts(factor), user).first->second;
  }

  poly::RingAttr ringOf(unsigned limbs) {
    return b.getAttr<poly::RingAttr>(n, chain->first(limbs), ArrayRef<uint64_t>(), cyclic);
  }

  Value evaluate(Value value) {
    Operation *op = value.getDefiningOp();
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value x) {
      return isa<ConvolveOp>(op) ? transform(x) : evaluate(x);
    });
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](ConvolveOp) { return poly::MulOp::create(b, operands[0], operands[1]); })
        .Case([&](AddOp) { return poly::AddOp::create(b, operands[0], operands[1]); })
        .Case([&](SubOp) { return poly::SubOp::create(b, operands[0], operands[1]); })
        .Case([&](SumOp sum) {
          return poly::SumOp::create(b, typeOf(operands[0]).withoutAxis(sum.getAxis()), operands[0],
                                     sum.getAxis());
        });
  }

  /// The factor in evaluation form. Repeated transforms of one factor are merged afterwards, as
  /// common subexpressions.
  Value transform(Value factor) {
    std::optional<SmallVector<int64_t>> sources = asBroadcast(factor);
    if (!sources) {
      Value residues = crt(factor);
      return poly::NttOp::create(b, typeOf(residues).with(Form::Eval), residues);
    }
    Value x = transform(factor.getDefiningOp()->getOperand(0));
    for (unsigned axis = typeOf(x).getRank(); axis-- > 0;)
      if (!llvm::is_contained(*sources, axis))
        x = poly::TakeOp::create(b, typeOf(x).withoutAxis(axis), x, 0, axis);
    for (auto [axis, extent] : llvm::enumerate(intOf(factor).getShape().drop_back()))
      if ((*sources)[axis] < 0)
        x = poly::BroadcastOp::create(b, typeOf(x).withAxis(axis, extent), x, axis);
    return x;
  }

  /// The residues of x, as a mix of its digits. Digits are unsigned, so 2^magnitude is added to a
  /// signed integer first, and subtracted from its residues.
  Value crt(Value x) {
    Width width = widthOf(x);
    x = b.coefficients(x, 0, n);
    ArrayRef<int64_t> shape = intOf(x).getShape();
    if (width.isSigned)
      x = b.wrap(b.add(x, b.constant(APInt::getOneBitSet(width.bits(), width.magnitude), shape)),
                 {width.bits(), false});
    auto type = b.getType<PolyType>(shape.drop_back(), ring, Form::Coeff);
    int64_t count = llvm::divideCeilSigned(width.bits(), chain->digitBits());
    int64_t radix = llvm::divideCeilSigned(width.bits(), count);
    Value residues = ToLimbsOp::create(b, type.with(ringOf(count)), x, radix);
    if (count > 1 || ring.getLimbCount() > 1)
      residues = FromRadixOp::create(b, type, residues, radix);
    if (!width.isSigned)
      return residues;
    Words terms = llvm::map_to_vector<6>(
        ring.getModuli(), [&](uint64_t q) { return negMod(powMod(2, width.magnitude, q), q); });
    return poly::OffsetOp::create(b, residues, asSigned(terms));
  }

  /// The integers that the evaluations stand for. The inverse CRT's factors (Q/q_i)^-1 are a
  /// poly.scale, which is later folded into the 1/N of the inverse transform.
  Value lift(Value evaluations, IntType type) {
    Words factors;
    for (uint64_t q : ring.getModuli()) {
      uint64_t cofactor = 1;
      for (uint64_t other : ring.getModuli())
        cofactor = other == q ? cofactor : mulMod(cofactor, other, q);
      factors.push_back(inverseMod(cofactor, q));
    }
    Value residues = poly::InttOp::create(b, typeOf(evaluations).with(Form::Coeff), evaluations);
    return LiftOp::create(b, type, poly::ScaleOp::create(b, residues, asSigned(factors)));
  }

  ArrayBuilder b;
  int64_t n;
  bool cyclic;
  /// The values that are computed in residues, and used as integers.
  SetVector<Value> roots;
  llvm::EquivalenceClasses<Operation *> sharing;
  DenseMap<Value, Operation *> firstUsers;
  PrimeChain *chain = nullptr;
  poly::RingAttr ring;
};

/// The widths of primes to try, in order. Primes of 50 bits, the widest that f64 words hold, carry
/// the most bits for the least work. A GPU with slow f64 does better with primes of 30 bits in u32
/// words, unless it needs very many: the CRT grows with the square of their number.
/// `kMostNarrowPrimes` is an estimate of where that outweighs the cheaper transforms.
SmallVector<unsigned> primeWidths(const Settings &settings, Width widest) {
  if (settings.schedule.primeBits)
    return {*settings.schedule.primeBits};
  constexpr int64_t kMostNarrowPrimes = 64;
  if (settings.device.isGpu() && !settings.device.hasFastF64() &&
      widest.bits() < 30 * kMostNarrowPrimes)
    return {30, 50};
  return {50};
}

} // namespace

LogicalResult multiplyByTransforms(ArrayRef<ConvolveOp> products, int64_t n,
                                   const Settings &settings) {
  Operation *first = products.front();
  bool goldilocks = settings.schedule.product == Product::Goldilocks;
  Transformer transformer(products, n, /*joinsSums=*/!goldilocks);
  SmallVector<PrimeChain> chains;
  for (unsigned bits : primeWidths(settings, transformer.widest()))
    chains.push_back(goldilocks ? PrimeChain::goldilocks()
                                : PrimeChain(bits, transformer.getOrder()));
  for (PrimeChain &chain : chains) {
    if (chain.countFor(transformer.widest()) > 0) {
      transformer.run(chain);
      return success();
    }
  }
  return scheduleError(first, {goldilocks ? "product" : "prime_bits"})
         << "leaves too few primes for coefficients of " << transformer.widest().bits() << " bits";
}

} // namespace ringsmith::wide
