// modarith-place-corrections, which Passes.td describes.
#include "compiler/Transforms/ModArith/Passes.h"

using namespace mlir;
using namespace ringsmith::modarith;

namespace ringsmith {
namespace {

/// For each class, the share of the words that may be corrected on their way into a channel.
using Shares = DenseMap<ArithmeticAttr, double>;

bool isWord(Value value) { return isa<WordType>(value.getType()); }

/// One walk over the module, which either only counts corrections or also makes them.
class Placer {
public:
  Placer(const Costs &costs, Shares shares, bool rewrites)
      : costs(costs), shares(std::move(shares)), rewrites(rewrites) {}

  LogicalResult run(ModuleOp module) {
    SmallVector<Operation *> operations;
    module.walk([&](Operation *op) {
      if (isa<BoundedOp, PackOp, UnpackOp, ExportOp, EncodeOp>(op))
        operations.push_back(op);
      if (auto pack = dyn_cast<PackOp>(op))
        groups[{op->getBlock(), pack.getChannelAttr()}].push_back(pack.getInput());
    });
    for (Operation *op : operations)
      if (failed(visit(op)))
        return op->emitOpError() << "overflows its word even with fully reduced operands";
    if (rewrites)
      for (auto channel : module.getOps<ChannelOp>())
        channel.setBound(APFloat(channels[FlatSymbolRefAttr::get(channel)].bound));
    return success();
  }

  const DenseMap<ArithmeticAttr, unsigned> &getCounts() const { return counts; }

private:
  struct State {
    Bound bound = 0;
    /// The most corrected version of the word so far.
    Value latest;
  };

  struct Channel {
    Bound bound = 0;
    /// Once code has relied on the bound, later senders must keep to it.
    bool isFixed = false;
  };

  LogicalResult visit(Operation *op) {
    Arithmetic rules = rulesOf(op);
    auto words = llvm::filter_to_vector(op->getOperands(), isWord);
    LogicalResult status = success();
    if (auto unpack = dyn_cast<UnpackOp>(op)) {
      define(unpack, fix(channels[unpack.getChannelAttr()], rules));
    } else if (auto pack = dyn_cast<PackOp>(op)) {
      Channel &channel = channels[pack.getChannelAttr()];
      Bound ceiling = channel.isFixed ? channel.bound : ceilingFor(pack);
      status = correctUntil(op, words, [&](ArrayRef<Bound> x) { return x[0] <= ceiling; });
      channel.bound = std::max(channel.bound, states[words[0]].bound);
    } else if (isa<ExportOp, EncodeOp>(op)) {
      status = correctUntil(op, words, [&](ArrayRef<Bound> x) { return rules.isExportable(x[0]); });
    } else {
      MaybeBound result;
      status = correctUntil(op, words, [&](ArrayRef<Bound> x) {
        return (result = cast<BoundedOp>(op).inferBound(x)).has_value();
      });
      define(op->getResult(0), result.value_or(0));
    }
    for (OpOperand &operand : op->getOpOperands())
      if (rewrites && isWord(operand.get()))
        operand.set(states[operand.get()].latest);
    return status;
  }

  /// A channel that is read before anything is sent carries a loop's sums, which start at zero. It
  /// gets a bound that one correction restores.
  static Bound fix(Channel &channel, const Arithmetic &rules) {
    if (channel.bound == 0)
      channel.bound = rules.isFloat() ? 0.75 : rules.limit() >= 4 ? 2 : 1;
    channel.isFixed = true;
    return channel.bound;
  }

  /// The bound that all but the largest share of the words sent along with this one keep.
  Bound ceilingFor(PackOp pack) {
    Group key = {pack->getBlock(), pack.getChannelAttr()};
    auto [entry, isNew] = ceilings.try_emplace(key, HUGE_VAL);
    if (!isNew)
      return entry->second;
    auto bounds = llvm::map_to_vector(groups[key], [&](Value x) { return states.lookup(x).bound; });
    llvm::sort(bounds, std::greater());
    // Words that are computed later have no bound yet.
    if (bounds.back() > 0) {
      auto largest = size_t(shares.lookup(arithmeticOf(pack.getModulus())) * double(bounds.size()));
      entry->second = std::max(bounds[largest], 1.0);
    }
    return entry->second;
  }

  void define(Value word, Bound bound) {
    states[word] = {bound, word};
    if (rewrites)
      word.setType(WordType::get(word.getContext(), bound));
  }

  /// Corrects the largest word that can be corrected, until the bounds are acceptable.
  LogicalResult correctUntil(Operation *user, ArrayRef<Value> words,
                             function_ref<bool(ArrayRef<Bound>)> accepts) {
    while (true) {
      auto bounds = llvm::map_to_vector(words, [&](Value word) { return states[word].bound; });
      if (accepts(bounds))
        return success();
      if (words.empty())
        return failure();
      State &state = states[words[llvm::max_element(bounds) - bounds.begin()]];
      Arithmetic rules = rulesOf(user);
      std::optional<Correction> step =
          rules.nextCorrection(state.bound, costs.foldPrice(rules.width));
      if (!step)
        return failure();
      ++counts[arithmeticOf(user->getOperand(0))];
      state.bound = step->result;
      if (rewrites)
        state.latest = emitCorrection(user, state.latest, *step);
    }
  }

  /// A correction serves all later users, so it must be in the block of its word.
  static Value emitCorrection(Operation *user, Value word, Correction step) {
    OpBuilder b(word.getParentBlock()->findAncestorOpInBlock(*user));
    return CorrectOp::create(b, user->getLoc(), b.getType<WordType>(step.result),
                             word.getDefiningOp()->getOperand(0), word, step.multiple);
  }

  using Group = std::pair<Block *, Attribute>;

  Costs costs;
  Shares shares;
  bool rewrites;
  DenseMap<Value, State> states;
  DenseMap<Attribute, Channel> channels;
  DenseMap<Group, SmallVector<Value>> groups;
  DenseMap<Group, Bound> ceilings;
  DenseMap<ArithmeticAttr, unsigned> counts;
};

} // namespace

#define GEN_PASS_DEF_PLACECORRECTIONS
#include "compiler/Transforms/ModArith/Passes.h.inc"

namespace {

struct PlaceCorrectionsPass : impl::PlaceCorrectionsBase<PlaceCorrectionsPass> {
  LogicalResult run(ModuleOp module) override {
    Shares best;
    DenseMap<ArithmeticAttr, unsigned> fewest;
    module.walk([&](ModulusOp modulus) { fewest[arithmeticOf(modulus)] = UINT_MAX; });
    for (double share : {0.0, 1.0 / 16, 1.0 / 8, 1.0 / 4, 1.0 / 2}) {
      Shares shares;
      for (ArithmeticAttr arithmetic : fewest.keys())
        shares[arithmetic] = share;
      Placer trial(settings().device.costs, shares, /*rewrites=*/false);
      if (failed(trial.run(module)))
        return failure();
      for (auto &[arithmetic, count] : fewest) {
        if (trial.getCounts().lookup(arithmetic) < count) {
          count = trial.getCounts().lookup(arithmetic);
          best[arithmetic] = share;
        }
      }
    }
    return Placer(settings().device.costs, best, /*rewrites=*/true).run(module);
  }
};

} // namespace
} // namespace ringsmith
