#include "compiler/Conversion/TileToThread/Body.h"
#include "compiler/Conversion/TileToThread/Butterflies.h"
#include "compiler/Conversion/TileToThread/CpuExchanges.h"
#include "compiler/Conversion/TileToThread/GlobalMemory.h"
#include "compiler/Conversion/TileToThread/Mix.h"
#include "compiler/Conversion/TileToThread/Prefetch.h"
#include "compiler/Conversion/TileToThread/SharedAccess.h"
#include "compiler/Conversion/TileToThread/Shuffles.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

class BodyEmitter {
public:
  BodyEmitter(Thread &thread, Twiddles &tables, StagingAccess staging = {})
      : thread(thread), b(thread.b), body(thread.variant.body), staging(staging),
        area(body, thread.variant.arithmetic.getRules().wordBytes()), exchanges(thread),
        twiddles(thread, tables), start(body.getBody()->begin()) {}

  /// `group` counts the runs of `repeat` polynomials.
  int64_t run(Value group) {
    // Twiddles at the body's start serve every polynomial, and need not wait for anything.
    while (isa<SharedOp, TwiddlesOp, SyncOp>(*start))
      ++start;
    emitRange({body.getBody()->begin(), start});
    unsigned repeat = body.getRepeat();
    if (repeat == 1 || body.getRank() == 0) {
      emitPolynomial(group, /*waits=*/true);
    } else {
      Value first = b.mul(group, repeat);
      Value count = b.min(b.sub(thread.recordWord(PolynomialsWord), first), repeat);
      AwaitOp::create(b);
      b.loop(count, 1, {}, [&](Value index, ValueRange) {
        emitPolynomial(b.add(first, index), /*waits=*/false);
        return SmallVector<Value>();
      });
    }
    return std::max(exchanges.getSharedBytes(), body.getSharedBytes());
  }

  void emitOperations() { emitRange({start, body.getBody()->end()}); }

private:
  void emitPolynomial(Value number, bool waits) {
    thread.moveToPolynomial(number, body.getRank());
    for (auto mix : body.getOps<MixOp>())
      if (mix.getEntries())
        fetchEntries(thread, mix);
    thread.isEarly = !body.getOps<WaitOp>().empty();
    if (waits && !thread.isEarly)
      AwaitOp::create(b);
    if (body.walksLimbs())
      return walkLimbs();
    // Such a mix leads to its body's only store, which nothing reads for the limb's own digit.
    for (auto mix : body.getOps<MixOp>())
      if (MatrixType type = mix.getMatrix().getType(); type.getSkipsOwn()) {
        Value place = b.sub(thread.limb, b.mul(thread.axes.back(), type.getSources()));
        return b.when(b.less(b.number(type.getSources() - 1), place), [&] { emitOperations(); });
      }
    emitOperations();
  }

  void walkLimbs() {
    for (auto mix : body.getOps<MixOp>())
      mixes.try_emplace(mix, thread, mix);
    if (body.getSharedBytes() > 0) {
      AwaitCopiesOp::create(b, /*pending=*/0);
      BarrierOp::create(b, Scope::Block);
    }
    bool inQuads = usesTensorCores(body);
    Value count = thread.recordWord(LimbsWord);
    b.loop(count, inQuads ? kQuad : 1, {}, [&](Value limb, ValueRange) {
      if (inQuads) {
        // Lanes beyond the last limb are needed by the tensor cores, but must not store.
        limb = b.add(limb, b.bitAnd(thread.id, kQuad - 1));
        thread.active = b.less(limb, count);
        limb = b.min(limb, b.sub(count, 1));
      }
      thread.moveToLimb(limb);
      emitOperations();
      return SmallVector<Value>();
    });
  }

  /// Runs of maps, and of exchanges, are emitted together.
  void emitRange(llvm::iterator_range<Block::iterator> operations) {
    SmallVector<Operation *> maps;
    SmallVector<ExchangeOp> exchanged;
    for (Operation &op : operations) {
      if (isAccumulated(&op))
        continue;
      bool isMap = op.hasTrait<Map>() && !isPairProduct(&op);
      auto exchange = dyn_cast<ExchangeOp>(op);
      if (!exchange || !fragments.contains(exchange.getInput()))
        emitExchanges(std::exchange(exchanged, {}));
      if (!isMap && !isa<LoadOp, FetchOp, AwaitFetchesOp, ReceiveOp>(op))
        emitMaps(std::exchange(maps, {}));
      b.setLoc(op.getLoc());
      if (isMap)
        maps.push_back(&op);
      else if (exchange)
        exchanged.push_back(exchange);
      else
        llvm::TypeSwitch<Operation *>(&op)
            .Case<LoadOp, StoreOp, DepositOp, MixOp, StagedMixOp, StagesOp, MulOp, LoopOp, WaitOp,
                  PutOp, GetOp, SyncOp, TwiddlesOp, FetchOp, AwaitFetchesOp, ReceiveOp>(
                [&](auto each) { emit(each); });
    }
  }

  void emit(LoadOp load) { fragments[load] = emitLoad(thread, load); }

  void emit(StoreOp store) {
    // A spare lane reads the words of another's limb, which that lane may overwrite in place.
    if (thread.active && !body.getOps<LoadOp>().empty())
      BarrierOp::create(b, Scope::Warp);
    emitStore(thread, store, fragments[store.getValue()]);
  }

  void emit(DepositOp deposit) { staging.deposit(thread, deposit, fragments[deposit.getValue()]); }

  void emit(StagedMixOp mix) { fragments[mix] = staging.mix(thread, mix); }

  void emit(WaitOp wait) {
    if (auto loop = dyn_cast<LoopOp>(wait->getParentOp()))
      return b.when(isLastTurn(thread, loop), [&] { AwaitOp::create(b); });
    AwaitOp::create(b);
    thread.isEarly = false;
  }

  void emit(MixOp mix) {
    fragments[mix] = mixes.try_emplace(mix, thread, mix).first->second.emitTarget();
  }

  void emit(SyncOp sync) {
    constexpr std::array kScopes = {Scope::Warp, Scope::Block, Scope::Cluster};
    BarrierOp::create(b, kScopes[unsigned(sync.getReach())]);
  }

  void emit(TwiddlesOp op) { twiddles.keep(op); }

  void emit(FetchOp fetch) { emitFetch(thread, fetch); }

  void emit(AwaitFetchesOp await) { AwaitCopiesOp::create(b, await.getPending()); }

  void emit(ReceiveOp receive) { fragments[receive] = emitReceive(thread, receive); }

  void emit(PutOp put) { emitPut(thread, area, put, send(put, put.getValue())); }

  void emit(GetOp get) { receive(get.getPut(), get, emitGet(thread, area, get)); }

  /// The packed words of a fragment, for a channel of the sender's own.
  Registers send(Operation *sender, Value fragment) {
    FlatSymbolRefAttr channel = channels[sender] = thread.channels.fresh();
    return llvm::map_to_vector<16>(fragments[fragment],
                                   [&](Value word) { return thread.residues.pack(word, channel); });
  }

  void receive(Operation *sender, Value fragment, const Registers &words) {
    for (Value word : words)
      fragments[fragment].push_back(thread.residues.unpack(word, channels[sender]));
  }

  void emitExchanges(ArrayRef<ExchangeOp> run) {
    auto values =
        llvm::map_to_vector(run, [&](ExchangeOp each) { return send(each, each.getInput()); });
    if (!thread.settings.device.isGpu())
      exchanges.emit(run, values);
    for (auto [each, words] : llvm::zip(run, values)) {
      ExchangeOp exchange = each;
      if (exchange.getShuffles())
        words =
            exchangeByShuffles(thread, words, layoutOf(exchange.getInput()), layoutOf(exchange));
      receive(exchange, exchange, words);
    }
  }

  void emit(MulOp pairs) {
    Registers words = emitPairProduct(thread, twiddles, pairs, fragments.at(pairs.getLhs()),
                                      fragments.at(pairs.getRhs()));
    fragments[pairs] = words;
  }

  void emit(StagesOp stages) {
    auto values = llvm::map_to_vector(stages.getInputs(), [&](Value x) { return fragments[x]; });
    emitStages(thread, twiddles, stages, values);
    for (auto [result, words] : llvm::zip(stages.getResults(), values))
      fragments[result] = words;
  }

  /// Whether this is a product that its loop adds up in two words, and reduces once at the end.
  /// A CPU has too few registers for that.
  bool isAccumulated(Operation *op) const {
    auto product = dyn_cast<MulOp>(op);
    return product && product.getDivided() && !product.getPairs() && op->hasOneUse() &&
           isa<YieldOp>(*op->user_begin()) && thread.settings.device.isGpu() &&
           thread.residues.rules().products == modarith::Reduction::Montgomery;
  }

  /// The sums go round the loop through a channel, which keeps their bound from growing.
  void emit(LoopOp loop) {
    const Residues &residues = thread.residues;
    FlatSymbolRefAttr channel = thread.channels.fresh();
    unsigned registers = body.getAnyLayout().getRegisterCount();
    auto terms = llvm::to_vector(loop.getBody()->getTerminator()->getOperands());
    auto wordsOf = [&](Value term) { return isAccumulated(term.getDefiningOp()) ? 2U : 1U; };
    SmallVector<Value> zeros(size_t(registers) * llvm::sum_of(llvm::map_range(terms, wordsOf)),
                             b.number(0, residues.bitsType().getIntOrFloatBitWidth()));
    // ptxas keeps the two words of a sum in a pair of registers only if they are one value.
    bool inPairs = residues.rules().wordBytes() == 4 &&
                   llvm::all_of(terms, [&](Value term) { return wordsOf(term) == 2; });
    auto joined = [&](ArrayRef<Value> words) {
      return inPairs ? joinPairs(words) : llvm::to_vector(words);
    };
    auto parted = [&](ValueRange words) {
      return inPairs ? partPairs(words) : llvm::to_vector(words);
    };
    auto emitTurn = [&](Value index, ValueRange soFar) {
      for (Operation &op : *loop.getBody())
        for (Value result : op.getResults())
          fragments.erase(result);
      thread.axes.push_back(index);
      emitRange({loop.getBody()->begin(), loop.getBody()->end()});
      prefetchNextTurn(thread, loop);
      thread.axes.pop_back();
      SmallVector<Value> sums = parted(soFar);
      SmallVector<Value> next;
      for (Value term : terms)
        for (unsigned r = 0; r < registers; ++r)
          next.append(
              addTerm(ValueRange(sums).slice(next.size(), wordsOf(term)), term, r, channel));
      return joined(next);
    };
    SmallVector<Value> carried = joined(zeros);
    if (std::optional<unsigned> turns = loop.getTurns())
      for (unsigned turn = 0; turn < *turns; ++turn)
        carried = emitTurn(b.number(turn), carried);
    else
      carried = b.loop(thread.bindingWord(loop.getExtent(), 0), 1, carried, emitTurn);
    carried = parted(carried);
    ValueRange totals = carried;
    for (auto [result, term] : llvm::zip(loop.getResults(), terms)) {
      for (unsigned r = 0; r < registers; ++r, totals = totals.drop_front(wordsOf(term))) {
        Value word = residues.unpack(totals[0], channel);
        fragments[result].push_back(
            wordsOf(term) == 1 ? word : residues.make<modarith::MontgomeryOp>(word, totals[1]));
      }
    }
  }

  /// The high word of each pair comes first.
  SmallVector<Value> joinPairs(ArrayRef<Value> words) {
    SmallVector<Value> pairs;
    for (; !words.empty(); words = words.drop_front(2))
      pairs.push_back(b.bitOr(b.shiftLeft(b.resize(words[0], 64), 32), b.resize(words[1], 64)));
    return pairs;
  }

  SmallVector<Value> partPairs(ValueRange pairs) {
    SmallVector<Value> words;
    for (Value pair : pairs)
      words.append({b.resize(b.shiftRight(pair, 32), 32), b.resize(pair, 32)});
    return words;
  }

  /// The carried words of a sum, after register r of a term is added.
  Registers addTerm(ValueRange sum, Value term, unsigned r, FlatSymbolRefAttr channel) {
    const Residues &residues = thread.residues;
    Value word = residues.unpack(sum[0], channel);
    if (sum.size() == 1)
      return {residues.pack(residues.make<modarith::AddOp>(word, fragments[term][r]), channel)};
    auto product = term.getDefiningOp<MulOp>();
    auto step = residues.accumulate(word, sum[1], fragments[product.getLhs()][r],
                                    fragments[product.getRhs()][r]);
    return {residues.pack(step.getResult(), channel), step.getNewLow()};
  }

  /// Takes a run of maps register by register, so that no fragment in the middle is ever whole.
  void emitMaps(ArrayRef<Operation *> maps) {
    DenseMap<Operation *, Registers> constants;
    for (Operation *op : maps)
      if (isa<ScaleOp, OffsetOp>(op))
        constants[op] = readConstant(thread, op->getOperand(1));
    for (unsigned r = 0; r < body.getAnyLayout().getRegisterCount(); ++r) {
      for (Operation *op : maps) {
        b.setLoc(op->getLoc());
        Value word = emitMap(op, r, constants[op]);
        fragments[op->getResult(0)].push_back(word);
      }
    }
  }

  Value emitMap(Operation *op, unsigned r, const Registers &constant) {
    const Residues &residues = thread.residues;
    auto operand = [&](unsigned index) { return fragments[op->getOperand(index)][r]; };
    Value x = operand(0);
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](AddOp) { return residues.make<modarith::AddOp>(x, operand(1)); })
        .Case([&](SubOp) { return residues.make<modarith::SubOp>(x, operand(1)); })
        .Case([&](NegOp) { return residues.make<modarith::NegOp>(x); })
        .Case([&](ScaleOp scale) {
          bool isByOne = scale.getMontgomeryFixup() &&
                         residues.rules().products != modarith::Reduction::Montgomery;
          return isByOne ? x : residues.times(x, constant);
        })
        .Case([&](OffsetOp) {
          return residues.make<modarith::AddOp>(x, residues.fromInteger(constant.front()));
        })
        .Case([&](MulOp product) {
          Value y = operand(1);
          return residues.make<modarith::DotOp>(ValueRange(x), ValueRange(y), product.getDivided());
        });
  }

  Thread &thread;
  IntegerBuilder &b;
  BodyOp body;
  StagingAccess staging;
  ExchangeArea area;
  CpuExchanges exchanges;
  TwiddleReader twiddles;
  /// The first operation that is emitted for each polynomial.
  Block::iterator start;
  DenseMap<Operation *, FlatSymbolRefAttr> channels;
  std::map<Operation *, MixEmitter> mixes;
  DenseMap<Value, Registers> fragments;
};

} // namespace

int64_t emitBody(Thread &thread, Twiddles &twiddles) {
  IntegerBuilder &b = thread.b;
  unsigned tileBits = thread.variant.body.getAnyLayout().getBlocks().size();
  Value x = BlockIdOp::create(b, 0);
  thread.tile = b.bitAnd(x, (1U << tileBits) - 1);
  thread.moveToLimb(thread.limb);
  return BodyEmitter(thread, twiddles).run(b.shiftRight(x, tileBits));
}

void emitStagedBody(Thread &thread, Twiddles &twiddles, StagingAccess staging) {
  BodyEmitter(thread, twiddles, staging).emitOperations();
}

} // namespace ringsmith
