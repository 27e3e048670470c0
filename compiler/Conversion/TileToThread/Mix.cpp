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

/// The lane's words for the tensor cores. `terms` has those of each step.
static SmallVector<Registers> bytesOf(const Thread &thread, ArrayRef<Registers> terms,
                                      ByteSteps steps) {
  IntegerBuilder &b = thread.b;
  auto half = [&](Value x, unsigned which) {
    return b.resize(b.shiftRight(b.resize(x, 64), 32 * which), 32);
  };
  Value isEven = b.equal(b.bitAnd(thread.id, 1), 0);
  SmallVector<Registers> all;
  for (auto [step, term] : llvm::enumerate(terms)) {
    for (size_t r = 0; r < term.size(); r += 2) {
      Registers &words = all.emplace_back(Registers{half(term[r], 0), half(term[r + 1], 0),
                                                    half(term[r], 1), half(term[r + 1], 1)});
      if (steps.isShort(step))
        words = {b.select(isEven, words[0], words[2]), b.select(isEven, words[1], words[3])};
    }
  }
  return all;
}

/// Gives `ByteSums` the words that `bytesOf` made.
static auto supplierOf(ArrayRef<Registers> bytes, ByteSteps steps) {
  return
      [=](unsigned step, unsigned pair) { return bytes[step * bytes.size() / steps.count + pair]; };
}

Registers emitCorrection(const Thread &thread, ArrayRef<Registers> sources, unsigned bits,
                         Value modulusIndex, Value weights, std::optional<ByteSteps> steps) {
  Residues residues(thread.b, thread.variants.forCorrections(bits), modulusIndex);
  Value term = residues.fromInteger(thread.readTable(weights, 0, 1).front());
  weights = thread.b.add(weights, kVectorBytes);
  auto finish = [&](Value sum) {
    return residues.toInteger(residues.make<modarith::AddOp>(sum, term), kWordBytes);
  };
  if (!steps)
    return llvm::map_to_vector<16>(combine(thread, residues, sources, bits, weights), finish);

  // On tensor cores the correction is a target of its own, which all lanes of a quad receive. Each
  // lane reduces one register's sum, and hands it to the others.
  SmallVector<Registers> bytes = bytesOf(thread, sources, *steps);
  Value own =
      finish(ByteSums{*steps, kQuad, weights, supplierOf(bytes, *steps)}.emitOwn(thread, residues));
  Value first = thread.b.bitAnd(thread.id, 32 - kQuad);
  return llvm::map_to_vector<16>(llvm::seq(kQuad), [&](unsigned r) {
    return thread.shuffle({own}, thread.b.add(first, r)).front();
  });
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
  if (mixesBytes(thread.variant.body)) {
    readBytes();
    return;
  }
  for (unsigned source = 0; source < type.getSources(); ++source)
    terms.push_back(readSource(b.number(source), /*mayBeMissing=*/false));
  if (type.getCorrected())
    terms.push_back(correction(std::nullopt));
}

void MixEmitter::readBytes() {
  Value lane = b.bitAnd(thread.id, kQuad - 1);
  unsigned count = type.getSources();
  ByteSteps steps = stepsOf(type);
  for (unsigned step = 0; step * kQuad < count; ++step)
    terms.push_back(readSource(steps.wordOf(b, step, lane), (step + 1) * kQuad > count));
  if (type.getCorrected()) {
    Registers extra = correction(ByteSteps(weightCountOf(type)));
    if (count % kQuad == 0) {
      terms.push_back(extra);
    } else {
      Value isCorrection = b.equal(steps.wordOf(b, steps.count - 1, lane), count);
      for (auto [term, value] : llvm::zip(terms.back(), extra))
        term = b.select(isCorrection, value, b.resize(term, 64));
    }
  }
  terms = bytesOf(thread, terms, steps);
}

Registers MixEmitter::correction(std::optional<ByteSteps> steps) const {
  return emitCorrection(thread, terms, type.getBits(), word(CorrectionModulusWord),
                        word(WeightsWord, 64), steps);
}

Registers MixEmitter::readSource(Value number, bool mayBeMissing) const {
  if (type.getDigits())
    number = b.add(b.mul(thread.axes.back(), type.getSources()), number);
  // Beyond the last source the entries are zero, so any that exists will do.
  if (type.getDigits() || mayBeMissing)
    number = b.min(number, b.sub(word(SourceCountWord), 1));
  Registers integers = readIntegers(thread, view, number, layout);
  if (!type.getScaled())
    return integers;
  Residues source(b, thread.variants.forSources(), b.add(word(SourceModulusWord), number));
  Value scale = thread.advance(word(ScalesWord, 64), number, kWordsPerScale * kWordBytes);
  Registers factor = thread.readTable(scale, 0, 2);
  Value offset = type.getShifted()
                     ? source.fromInteger(thread.readTable(scale, kVectorBytes, 1).front())
                     : Value();
  for (Value &x : integers) {
    x = source.times(source.fromInteger(x), factor);
    x = source.toInteger(offset ? source.make<modarith::AddOp>(x, offset) : x,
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
  Value bias;
  if (type.getBiased()) {
    Value index = thread.limb;
    if (type.getDigits())
      index = b.add(b.mul(thread.axes.back(), thread.recordWord(LimbsWord)), index);
    bias = thread.readTable(thread.advance(word(BiasesWord, 64), index, kWordBytes), 0, 1).front();
  }
  if (mixesBytes(thread.variant.body)) {
    ByteSteps steps = stepsOf(type);
    Value quad = b.mul(b.shiftRight(thread.limb, llvm::Log2_32(kQuad)),
                       steps.matrixBytes(residues.rules().wordBytes()));
    entries = buffer ? b.add(quad, buffer.getDefiningOp<SharedOp>().getOffset())
                     : thread.advance(entries, quad, 1);
    return ByteSums{steps, layout.getRegisterCount(), entries, supplierOf(terms, steps), bias}.emit(
        thread, residues);
  }

  Registers words;
  if (type.getCopy() && copied <= residues.rules().limit()) {
    for (Value integer : terms.front())
      words.push_back(residues.fromInteger(integer, copied));
  } else {
    unsigned stride = wordsPerSumOf(type, thread.variants.maxCombineBits(thread.variant.body));
    words = combine(thread, residues, terms, type.getBits(),
                    thread.advance(entries, thread.limb, stride * kWordBytes));
  }

  if (bias) {
    bias = residues.fromInteger(bias);
    for (Value &x : words)
      x = residues.make<modarith::AddOp>(x, bias);
  }
  return words;
}

} // namespace ringsmith
