#include "compiler/Conversion/TileToThread/GlobalMemory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

/// A word of a view, or of the entry of a list at which the thread is.
static Value viewWord(const Thread &thread, Value view, unsigned word, unsigned width = 32) {
  auto type = cast<ViewType>(view.getType());
  std::optional<unsigned> axis = type.getListAxis();
  if (!axis)
    return thread.bindingWord(view, word, width);
  IntegerBuilder &b = thread.b;
  Value entry = b.mul(thread.axes[*axis], wordsPerViewOf(type) * kWordBytes);
  return argumentAt(b, b.add(thread.bindingWord(view, 0), entry), word, width);
}

static Value limbAddress(const Thread &thread, Value view, Value limb) {
  IntegerBuilder &b = thread.b;
  auto type = cast<ViewType>(view.getType());
  auto indices = llvm::to_vector(ArrayRef(thread.axes).take_front(type.getRank()));
  if (std::optional<unsigned> axis = type.getListAxis())
    indices.erase(indices.begin() + *axis);
  if (type.knowsDigits()) {
    Value size = viewWord(thread, view, 1 + type.getStrideCount() + type.isPermuted());
    if (type.getOwnDigit()) {
      indices.push_back(arith::DivUIOp::create(b, limb, size));
    } else {
      Value next = b.add(indices.back(), 1);
      indices.back() = b.select(b.less(limb, b.mul(next, size)), next, indices.back());
    }
  }
  Value address = viewWord(thread, view, 0, 64);
  for (auto [axis, index] : llvm::enumerate(indices))
    address = thread.advance(address, index, viewWord(thread, view, 1 + axis, 64));
  return thread.advance(address, limb,
                        thread.basis.getN() * thread.settings.storageBytes >> type.getRepeatBits());
}

/// The index of the coefficient in register 0.
static Value firstIndex(const Thread &thread, LayoutAttr layout) {
  return thread.weigh(layout, llvm::map_to_vector(llvm::seq(thread.basis.getLogN()),
                                                  [](unsigned bit) { return int64_t(1) << bit; }));
}

Value firstAddress(const Thread &thread, Value view, Value limb, LayoutAttr layout) {
  return thread.advance(limbAddress(thread, view, limb), firstIndex(thread, layout),
                        thread.settings.storageBytes);
}

/// Calls `access` for each run of registers that one access can move.
static void forEachVector(const Thread &thread, Value view, Value limb, LayoutAttr layout,
                          function_ref<void(Value, int64_t, unsigned, unsigned)> access) {
  unsigned bytes = thread.settings.storageBytes;
  unsigned length = 1;
  while (thread.settings.device.isGpu() && length * bytes < kVectorBytes &&
         length < layout.getRegisterCount() && layout.getRegisterIndex(length) == length)
    length *= 2;
  Value address = firstAddress(thread, view, limb, layout);
  for (unsigned first = 0; first < layout.getRegisterCount(); first += length)
    access(address, layout.getRegisterIndex(first) * bytes, first, length);
}

Registers readIntegers(const Thread &thread, Value view, Value limb, LayoutAttr layout,
                       bool streaming) {
  Type stored = thread.b.getIntegerType(8 * thread.settings.storageBytes);
  Registers integers;
  forEachVector(
      thread, view, limb, layout, [&](Value address, int64_t offset, unsigned, unsigned length) {
        SmallVector<Type> types(length, stored);
        llvm::append_range(integers, ReadOp::create(thread.b, types, Space::Global, address, offset,
                                                    streaming, thread.isEarly)
                                         .getWords());
      });
  return integers;
}

/// The channel of a view, or none if it holds reduced residues. A lazy view does so too for a word
/// that is wider than the storage.
static FlatSymbolRefAttr channelOf(const Thread &thread, Value view) {
  if (!cast<ViewType>(view.getType()).getLazy() ||
      thread.residues.rules().wordBytes() > thread.settings.storageBytes)
    return {};
  return thread.channels.ofBuffer(thread.variants.channelOf(view), thread.variant.arithmetic);
}

Value wordFrom(const Thread &thread, Value view, Value integer) {
  FlatSymbolRefAttr channel = channelOf(thread, view);
  return channel ? thread.residues.unpack(integer, channel) : thread.residues.fromInteger(integer);
}

/// Entry j is the value at root^e with e = 2 rev(j) + 1, or rev(j) if cyclic. It takes that at e g.
static Value evaluationSource(const Thread &thread, Value index, Value g) {
  IntegerBuilder &b = thread.b;
  unsigned unused = 32 - thread.basis.getLogN();
  Value product = b.mul(b.shiftRight(ReverseOp::create(b, index), unused), g);
  if (!thread.basis.getCyclic())
    product = b.add(product, b.shiftRight(g, 1));
  return ReverseOp::create(b, b.shiftLeft(product, unused));
}

static Registers loadPermuted(const Thread &thread, Value view, LayoutAttr layout) {
  IntegerBuilder &b = thread.b;
  auto type = cast<ViewType>(view.getType());
  unsigned bytes = thread.settings.storageBytes;
  uint64_t n = thread.basis.getN();
  Value base = limbAddress(thread, view, thread.limb);
  Value element = viewWord(thread, view, 1 + type.getStrideCount());
  Value first = firstIndex(thread, layout);

  Registers words;
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r) {
    Value index = b.add(first, layout.getRegisterIndex(r));
    Value exponent = b.mul(index, element);
    Value source = type.getEvaluations() ? evaluationSource(thread, index, element)
                                         : b.bitAnd(exponent, n - 1);
    source = b.shiftRight(source, type.getRepeatBits());
    auto read =
        ReadOp::create(b, b.getIntegerType(8 * bytes), Space::Global,
                       thread.advance(base, source, bytes), 0, /*streaming=*/false, thread.isEarly);
    Value word = wordFrom(thread, view, read.getResult(0));
    // X^N = -1
    if (type.getCoefficients() && !thread.basis.getCyclic())
      word = thread.residues.make<modarith::SelectOp>(b.equal(b.bitAnd(exponent, n), 0), word,
                                                      thread.residues.make<modarith::NegOp>(word));
    words.push_back(word);
  }
  return words;
}

/// Registers that differ only in the repeated bits share one read.
static Registers loadRepeated(const Thread &thread, Value view, LayoutAttr layout) {
  IntegerBuilder &b = thread.b;
  unsigned bits = cast<ViewType>(view.getType()).getRepeatBits();
  unsigned bytes = thread.settings.storageBytes;
  Value address = thread.advance(limbAddress(thread, view, thread.limb),
                                 b.shiftRight(firstIndex(thread, layout), bits), bytes);
  llvm::SmallDenseMap<int64_t, Value> read;
  Registers words;
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r) {
    int64_t offset = (layout.getRegisterIndex(r) >> bits) * bytes;
    Value &word = read[offset];
    if (!word)
      word = wordFrom(thread, view,
                      ReadOp::create(b, b.getIntegerType(8 * bytes), Space::Global, address, offset,
                                     /*streaming=*/false, thread.isEarly)
                          .getResult(0));
    words.push_back(word);
  }
  return words;
}

Registers emitLoad(const Thread &thread, LoadOp load) {
  if (load.getView().getType().isPermuted())
    return loadPermuted(thread, load.getView(), layoutOf(load));
  if (load.getView().getType().getRepeatBits() > 0)
    return loadRepeated(thread, load.getView(), layoutOf(load));
  Registers words =
      readIntegers(thread, load.getView(), thread.limb, layoutOf(load), load.getStreaming());
  for (Value &word : words)
    word = wordFrom(thread, load.getView(), word);
  return words;
}

void emitStore(const Thread &thread, StoreOp store, const Registers &words) {
  unsigned bytes = thread.settings.storageBytes;
  FlatSymbolRefAttr channel = channelOf(thread, store.getView());
  forEachVector(thread, store.getView(), thread.limb, layoutOf(store.getValue()),
                [&](Value address, int64_t offset, unsigned first, unsigned length) {
                  Registers integers;
                  for (Value word : ArrayRef(words).slice(first, length))
                    integers.push_back(
                        channel ? thread.b.resize(thread.residues.pack(word, channel), 8 * bytes)
                                : thread.residues.toInteger(word, bytes));
                  WriteOp::create(thread.b, Space::Global, address, offset, integers, thread.active,
                                  store.getStreaming());
                });
}

} // namespace ringsmith
