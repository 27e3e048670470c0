#include "compiler/Conversion/TileToThread/Mix.h"
#include "compiler/Conversion/TileToThread/GlobalMemory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

MixEmitter::MixEmitter(const Thread &thread, MixOp mix)
    : thread(thread), b(thread.b), view(mix.getView()), matrix(mix.getMatrix()),
      type(mix.getMatrix().getType()), layout(layoutOf(mix)) {
  bool bytes = usesTensorCores(layout);
  Value lane = bytes ? b.bitAnd(thread.id, kQuad - 1) : b.number(0);
  Value first = type.getDigits() ? b.add(b.mul(thread.axes.back(), type.getSources()), lane) : lane;
  for (unsigned source = 0; source < type.getSources(); source += bytes ? kQuad : 1) {
    Value number = b.add(first, source);
    // Beyond the last source the entries are zero, so any that exists will do.
    if (type.getDigits() || (bytes && source + kQuad > type.getSources()))
      number = b.min(number, b.sub(word(SourceCountWord), 1));
    terms.push_back(readSource(number));
  }
  if (!type.getCorrected())
    return;

  Registers extra = correction();
  if (!bytes || type.getSources() % kQuad == 0) {
    terms.push_back(extra);
    return;
  }
  Value isCorrection = b.equal(lane, type.getSources() % kQuad);
  for (auto [term, value] : llvm::zip(terms.back(), extra))
    term = b.select(isCorrection, value, b.resize(term, 64));
}

Registers MixEmitter::readSource(Value number) const {
  Registers integers = readIntegers(thread, view, number, layout);
  if (!type.getScaled())
    return integers;
  Residues source(b, thread.variants.forSources(), b.add(word(SourceModulusWord), number));
  Value scale = thread.advance(word(ScalesWord, 64), number, kWordsPerScale * kWordBytes);
  Registers factor = thread.readTable(scale, 0, 2);
  Value offset = source.fromInteger(thread.readTable(scale, kVectorBytes, 1).front());
  for (Value &x : integers) {
    Value product = source.times(source.fromInteger(x), factor);
    x = source.toInteger(source.make<modarith::AddOp>(product, offset),
                         thread.settings.storageBytes);
  }
  return integers;
}

Registers MixEmitter::readConstants(Value address, unsigned count) const {
  Registers words;
  while (words.size() < count)
    words.append(thread.readTable(address, int64_t(words.size()) * kWordBytes, 2));
  return words;
}

/// The sum of the terms so far, times the constants at an address, in as few reductions as fit.
Registers MixEmitter::combine(const Residues &residues, Value constants) const {
  modarith::Arithmetic rules = residues.rules();
  Pieces pieces(type.getBits(), rules.maxCombineBits());
  unsigned count = terms.size() * pieces.count;
  unsigned chunk = count;
  while (!rules.combine(chunk, pieces.bits))
    --chunk;
  Registers entries = readConstants(constants, count);

  Registers sums(layout.getRegisterCount());
  for (auto [r, sum] : llvm::enumerate(sums)) {
    Registers integers;
    for (const Registers &term : terms) {
      for (unsigned piece = 0; piece < pieces.count; ++piece) {
        Value rest = b.shiftRight(b.resize(term[r], 64), piece * pieces.bits);
        integers.push_back(piece + 1 == pieces.count
                               ? rest
                               : b.bitAnd(rest, llvm::maskTrailingOnes<uint64_t>(pieces.bits)));
      }
    }
    for (unsigned first = 0; first < count; first += chunk) {
      unsigned length = std::min(chunk, count - first);
      Value part =
          residues.make<modarith::CombineOp>(ValueRange(integers).slice(first, length),
                                             ValueRange(entries).slice(first, length), pieces.bits);
      sum = sum ? residues.make<modarith::AddOp>(sum, part) : part;
    }
  }
  return sums;
}

/// On tensor cores the correction is a target of its own, which all lanes of a quad receive.
Registers MixEmitter::correction() const {
  Residues residues(b, thread.variants.forCorrections(), word(CorrectionModulusWord));
  Value weights = word(WeightsWord, 64);
  Value term = residues.fromInteger(thread.readTable(weights, 0, 1).front());
  weights = b.add(weights, kVectorBytes);
  Registers sums =
      usesTensorCores(layout) ? combineBytes(residues, weights) : combine(residues, weights);
  for (Value &sum : sums)
    sum = residues.toInteger(residues.make<modarith::AddOp>(sum, term), kWordBytes);
  return sums;
}

/// appendByteEntries in Bindings.cpp has the order of the entries.
Registers MixEmitter::combineBytes(const Residues &residues, Value blocks) const {
  // Each right matrix gives two bytes of the result.
  unsigned wordBytes = residues.rules().wordBytes();
  unsigned matrices = wordBytes / 2;
  Value entries = thread.advance(blocks, b.bitAnd(thread.id, 31), kVectorBytes);
  auto half = [&](Value x, unsigned which) {
    return b.resize(b.shiftRight(b.resize(x, 64), 32 * which), 32);
  };

  // A pair of registers makes the two rows that a lane has of a left matrix.
  unsigned pairs = layout.getRegisterCount() / 2;
  SmallVector<Registers> sums(size_t(pairs) * matrices, Registers(4, b.number(0)));
  for (auto [step, term] : llvm::enumerate(terms)) {
    Registers right;
    for (size_t block = 0; block < byteBlocksOf(wordBytes); ++block)
      right.append(thread.readTable(
          entries, int64_t(step * byteBlocksOf(wordBytes) + block) * kByteBlockBytes, 4, 4));
    for (auto [index, sum] : llvm::enumerate(sums)) {
      Value upper = term[index / matrices * 2];
      Value lower = term[index / matrices * 2 + 1];
      Registers words = {half(upper, 0), half(lower, 0), half(upper, 1), half(lower, 1)};
      llvm::append_range(words, ArrayRef(right).slice(index % matrices * 2, 2));
      words.append(sum);
      sum = Registers(MmaOp::create(b, ValueRange(sum).getTypes(), words).getSums());
    }
  }

  uint64_t byteProducts = uint64_t(terms.size()) * kQuad * kWordBytes;
  unsigned pairWidth = byteProducts * 255 * 255 * 257 <= UINT32_MAX ? 32 : 64;
  Registers result;
  for (unsigned r = 0; r < layout.getRegisterCount(); ++r) {
    auto twoBytes = [&](unsigned m) {
      ArrayRef<Value> sum = ArrayRef(sums[r / 2 * matrices + m]).drop_front(size_t(r) % 2 * 2);
      return b.resize(
          b.add(b.resize(sum[0], pairWidth), b.shiftLeft(b.resize(sum[1], pairWidth), 8)), 64);
    };
    Value low = b.add(twoBytes(0), b.shiftLeft(twoBytes(1), 16));
    Value high = b.shiftRight(low, 32);
    if (wordBytes == kWordBytes) {
      high = b.add(b.add(twoBytes(2), b.shiftLeft(twoBytes(3), 16)), high);
      low = b.bitOr(b.bitAnd(low, UINT32_MAX), b.shiftLeft(high, 32));
      high = b.shiftRight(high, 32);
    }
    result.push_back(residues.make<modarith::ReduceOp>(b.resize(low, 8 * wordBytes),
                                                       b.resize(high, 8 * wordBytes),
                                                       llvm::Log2_64_Ceil(byteProducts * 255)));
  }
  return result;
}

Registers MixEmitter::emitTarget() const {
  const Residues &residues = thread.residues;
  Value entries = word(EntriesWord, 64);
  if (type.getDigits())
    entries = thread.advance(entries, thread.axes.back(), word(DigitStrideWord, 64));

  // A source that the word can hold is already a residue of the target, if an unreduced one.
  modarith::Bound copied =
      modarith::roundUp(std::ldexp(1.001, int(type.getBits())) /
                        double(thread.variants.minModulus(thread.variant.arithmetic)));
  Registers words;
  if (usesTensorCores(layout)) {
    words = combineBytes(
        residues, thread.advance(entries, b.shiftRight(thread.limb, llvm::Log2_32(kQuad)),
                                 byteStepsOf(type) * byteBlocksOf(residues.rules().wordBytes()) *
                                     kByteBlockBytes));
  } else if (type.getCopy() && copied <= residues.rules().limit()) {
    for (Value integer : terms.front())
      words.push_back(residues.fromInteger(integer, copied));
  } else {
    unsigned stride = wordsPerSumOf(type, thread.variants.maxCombineBits(thread.variant.body));
    words = combine(residues, thread.advance(entries, thread.limb, stride * kWordBytes));
  }

  if (type.getBiased()) {
    Value address = thread.advance(word(BiasesWord, 64), thread.limb, kWordBytes);
    Value bias = residues.fromInteger(thread.readTable(address, 0, 1).front());
    for (Value &x : words)
      x = residues.make<modarith::AddOp>(x, bias);
  }
  return words;
}

} // namespace ringsmith
