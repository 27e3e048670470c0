#include "compiler/Conversion/TileToThread/Mix.h"
#include "compiler/Conversion/TileToThread/GlobalMemory.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

static Registers readConstants(const Thread &thread, Value address, unsigned count) {
  Registers words;
  while (words.size() < count)
    words.append(thread.readTable(address, int64_t(words.size()) * kWordBytes, 2));
  return words;
}

/// The sum of terms below 2^bits, times the constants at an address, in as few reductions as fit.
static Registers combine(const Thread &thread, const Residues &residues, ArrayRef<Registers> terms,
                         unsigned bits, Value constants) {
  IntegerBuilder &b = thread.b;
  modarith::Arithmetic rules = residues.rules();
  Pieces pieces(bits, rules.maxCombineBits());
  unsigned count = terms.size() * pieces.count;
  unsigned chunk = count;
  while (!rules.combine(chunk, pieces.bits))
    --chunk;
  Registers entries = readConstants(thread, constants, count);

  Registers sums(terms.front().size());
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

static Registers combineBytes(const Thread &thread, const Residues &residues,
                              ArrayRef<Registers> terms, Value entries) {
  IntegerBuilder &b = thread.b;
  auto half = [&](Value x, unsigned which) {
    return b.resize(b.shiftRight(b.resize(x, 64), 32 * which), 32);
  };
  auto sources = [&](unsigned step, unsigned pair) -> Registers {
    Value x = terms[step][2 * pair];
    Value y = terms[step][2 * pair + 1];
    return {half(x, 0), half(y, 0), half(x, 1), half(y, 1)};
  };
  return ByteSums{unsigned(terms.size()), unsigned(terms.front().size()), entries, sources}.emit(
      thread, residues);
}

Registers emitCorrection(const Thread &thread, ArrayRef<Registers> sources, unsigned bits,
                         Value modulusIndex, Value weights) {
  Residues residues(thread.b, thread.variants.forCorrections(bits), modulusIndex);
  Value term = residues.fromInteger(thread.readTable(weights, 0, 1).front());
  weights = thread.b.add(weights, kVectorBytes);
  // On tensor cores the correction is a target of its own, which all lanes of a quad receive.
  Registers sums = mixesBytes(thread.variant.body)
                       ? combineBytes(thread, residues, sources, weights)
                       : combine(thread, residues, sources, bits, weights);
  for (Value &sum : sums)
    sum = residues.toInteger(residues.make<modarith::AddOp>(sum, term), kWordBytes);
  return sums;
}

/// The address of the entries for the thread's digit.
static Value entriesOf(const Thread &thread, Value matrix) {
  Value entries = thread.bindingWord(matrix, EntriesWord, 64);
  if (!cast<MatrixType>(matrix.getType()).getDigits())
    return entries;
  return thread.advance(entries, thread.axes.back(),
                        thread.bindingWord(matrix, DigitStrideWord, 64));
}

void fetchEntries(const Thread &thread, MixOp mix) {
  auto buffer = mix.getEntries().getDefiningOp<SharedOp>();
  uint64_t step = uint64_t(layoutOf(mix).getThreadCount()) * CopyOp::kBytes;
  SmallVector<int64_t> offsets;
  for (uint64_t offset = 0; offset < buffer.getBytes(); offset += step)
    offsets.push_back(int64_t(offset));
  CopyOp::create(
      thread.b, thread.advance(entriesOf(thread, mix.getMatrix()), thread.id, CopyOp::kBytes),
      offsets, thread.b.add(thread.b.mul(thread.id, CopyOp::kBytes), buffer.getOffset()));
}

MixEmitter::MixEmitter(const Thread &thread, MixOp mix)
    : thread(thread), b(thread.b), view(mix.getView()), matrix(mix.getMatrix()),
      buffer(mix.getEntries()), type(mix.getMatrix().getType()), layout(layoutOf(mix)) {
  bool bytes = mixesBytes(thread.variant.body);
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

  Registers extra = emitCorrection(thread, terms, type.getBits(), word(CorrectionModulusWord),
                                   word(WeightsWord, 64));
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

Registers MixEmitter::emitTarget() const {
  const Residues &residues = thread.residues;
  Value entries = entriesOf(thread, matrix);

  // A source that the word can hold is already a residue of the target, if an unreduced one.
  modarith::Bound copied =
      modarith::roundUp(std::ldexp(1.001, int(type.getBits())) /
                        double(thread.variants.minModulus(thread.variant.arithmetic)));
  Registers words;
  if (mixesBytes(thread.variant.body)) {
    Value quad = b.mul(b.shiftRight(thread.limb, llvm::Log2_32(kQuad)),
                       entryBytesOf(type, kQuad, residues.rules().wordBytes()));
    words = combineBytes(thread, residues, terms,
                         buffer ? b.add(quad, buffer.getDefiningOp<SharedOp>().getOffset())
                                : thread.advance(entries, quad, 1));
  } else if (type.getCopy() && copied <= residues.rules().limit()) {
    for (Value integer : terms.front())
      words.push_back(residues.fromInteger(integer, copied));
  } else {
    unsigned stride = wordsPerSumOf(type, thread.variants.maxCombineBits(thread.variant.body));
    words = combine(thread, residues, terms, type.getBits(),
                    thread.advance(entries, thread.limb, stride * kWordBytes));
  }

  if (type.getBiased()) {
    Value index = thread.limb;
    if (type.getDigits())
      index = b.add(b.mul(thread.axes.back(), thread.recordWord(LimbsWord)), index);
    Value address = thread.advance(word(BiasesWord, 64), index, kWordBytes);
    Value bias = residues.fromInteger(thread.readTable(address, 0, 1).front());
    for (Value &x : words)
      x = residues.make<modarith::AddOp>(x, bias);
  }
  return words;
}

} // namespace ringsmith
