#include "compiler/Conversion/TileToThread/Body.h"
#include "compiler/Conversion/TileToThread/Butterflies.h"
#include "compiler/Conversion/TileToThread/Exchanges.h"
#include "compiler/Conversion/TileToThread/GlobalMemory.h"
#include "compiler/Conversion/TileToThread/Mix.h"
#include "compiler/Conversion/TileToThread/Prefetch.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {
namespace {

void moveToLimb(Thread &thread, Value limb) {
  thread.limb = limb;
  thread.modulusIndex = thread.b.add(thread.recordWord(FirstModulusWord), limb);
  thread.residues = Residues(thread.b, thread.variant.arithmetic, thread.modulusIndex);
}

class BodyEmitter {
public:
  BodyEmitter(Thread &thread, Twiddles &tables)
      : thread(thread), b(thread.b), body(thread.variant.body),
        exchanges(thread.settings.device.isGpu() ? Exchanges::forGpu(thread)
                                                 : Exchanges::forCpu(thread)),
        twiddles(thread, tables, exchanges->getSharedBytes()) {}

  /// `group` counts the runs of `repeat` polynomials.
  int64_t run(Value group) {
    unsigned repeat = body.getRepeat();
    if (repeat == 1 || body.getRank() == 0) {
      emitPolynomial(group, /*waits=*/true);
    } else {
      Value first = b.mul(group, repeat);
      Value count = b.min(b.sub(thread.recordWord(PolynomialsWord), first), repeat);
      AwaitOp::create(b);
      b.loop(count, 1, {}, [&](Value index, ValueRange) {
        exchanges->enterLoop();
        emitPolynomial(b.add(first, index), /*waits=*/false);
        return SmallVector<Value>();
      });
    }
    return std::max(exchanges->getSharedBytes(), twiddles.getSharedEnd());
  }

private:
  void emitPolynomial(Value number, bool waits) {
    thread.axes.resize(body.getRank());
    for (unsigned axis = body.getRank(); axis-- > 1;) {
      Value extent = thread.recordWord(FirstExtentWord + axis - 1);
      Value outer = arith::DivUIOp::create(b, number, extent);
      thread.axes[axis] = b.sub(number, b.mul(outer, extent));
      number = outer;
    }
    if (body.getRank() > 0)
      thread.axes.front() = number;

    if (waits)
      AwaitOp::create(b);
    body.walksLimbs() ? walkLimbs() : emitBlock(*body.getBody());
  }

  void walkLimbs() {
    for (auto mix : body.getOps<MixOp>())
      mixes.try_emplace(mix, thread, mix);
    bool inQuads = usesTensorCores(body.getAnyLayout());
    Value count = thread.recordWord(LimbsWord);
    b.loop(count, inQuads ? kQuad : 1, {}, [&](Value limb, ValueRange) {
      if (inQuads) {
        // Lanes beyond the last limb are needed by the tensor cores, but must not store.
        limb = b.add(limb, b.bitAnd(thread.id, kQuad - 1));
        active = b.less(limb, count);
        limb = b.min(limb, b.sub(count, 1));
      }
      moveToLimb(thread, limb);
      emitBlock(*body.getBody());
      return SmallVector<Value>();
    });
  }

  /// Runs of maps, and of exchanges, are emitted together.
  void emitBlock(Block &block) {
    SmallVector<Operation *> maps;
    SmallVector<ExchangeOp> exchanged;
    for (Operation &op : block) {
      bool isMap = op.hasTrait<Map>() && !isPairProduct(&op);
      auto exchange = dyn_cast<ExchangeOp>(op);
      if (!exchange || !fragments.contains(exchange.getInput()))
        emitExchanges(std::exchange(exchanged, {}));
      if (!isMap && !isa<LoadOp>(op))
        emitMaps(std::exchange(maps, {}));
      b.setLoc(op.getLoc());
      if (isMap)
        maps.push_back(&op);
      else if (exchange)
        exchanged.push_back(exchange);
      else
        llvm::TypeSwitch<Operation *>(&op).Case<LoadOp, StoreOp, MixOp, StagesOp, MulOp, LoopOp>(
            [&](auto each) { emit(each); });
    }
  }

  void emit(LoadOp load) { fragments[load] = emitLoad(thread, load); }

  void emit(StoreOp store) {
    auto write = [&] { emitStore(thread, store, fragments[store.getValue()]); };
    active ? b.when(active, write) : write();
  }

  void emit(MixOp mix) {
    fragments[mix] = mixes.try_emplace(mix, thread, mix).first->second.emitTarget();
  }

  void emitExchanges(ArrayRef<ExchangeOp> run) {
    SmallVector<Registers> values;
    SmallVector<FlatSymbolRefAttr> channels;
    for (ExchangeOp exchange : run) {
      channels.push_back(thread.channels.fresh());
      for (Value &word : values.emplace_back(fragments[exchange.getInput()]))
        word = thread.residues.pack(word, channels.back());
    }
    exchanges->emit(run, values);
    for (auto [exchange, words, channel] : llvm::zip(run, values, channels))
      for (Value word : words)
        fragments[exchange->getResult(0)].push_back(thread.residues.unpack(word, channel));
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

  /// The sums go round the loop through a channel, which keeps their bound from growing.
  void emit(LoopOp loop) {
    const Residues &residues = thread.residues;
    FlatSymbolRefAttr channel = thread.channels.fresh();
    unsigned registers = body.getAnyLayout().getRegisterCount();
    SmallVector<Value> zeros(size_t(loop.getNumResults()) * registers,
                             b.number(0, residues.bitsType().getIntOrFloatBitWidth()));
    ValueRange totals = b.loop(
        thread.bindingWord(loop.getExtent(), 0), 1, zeros, [&](Value index, ValueRange sums) {
          thread.axes.push_back(index);
          exchanges->enterLoop();
          emitBlock(*loop.getBody());
          prefetchNextTurn(thread, loop);
          thread.axes.pop_back();
          SmallVector<Value> next;
          for (Value term : loop.getBody()->getTerminator()->getOperands())
            for (Value word : fragments[term])
              next.push_back(residues.pack(
                  residues.make<modarith::AddOp>(residues.unpack(sums[next.size()], channel), word),
                  channel));
          return next;
        });
    for (auto [index, total] : llvm::enumerate(totals))
      fragments[loop.getResult(index / registers)].push_back(residues.unpack(total, channel));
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
  std::unique_ptr<Exchanges> exchanges;
  TwiddleReader twiddles;
  std::map<Operation *, MixEmitter> mixes;
  DenseMap<Value, Registers> fragments;
  /// Whether the thread's limb exists, if that is in doubt.
  Value active;
};

} // namespace

int64_t emitBody(Thread &thread, Twiddles &twiddles) {
  IntegerBuilder &b = thread.b;
  unsigned tileBits = thread.variant.body.getAnyLayout().getBlocks().size();
  Value x = BlockIdOp::create(b, 0);
  thread.tile = b.bitAnd(x, (1U << tileBits) - 1);
  moveToLimb(thread, thread.limb);
  return BodyEmitter(thread, twiddles).run(b.shiftRight(x, tileBits));
}

} // namespace ringsmith
