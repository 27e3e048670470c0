#include "compiler/Conversion/TileToThread/Twiddles.h"
#include "compiler/Conversion/TileToThread/Bindings.h"
#include "compiler/Support/Emitter.h"
#include "dialects/Support/NumberTheory.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

using modarith::Arithmetic;
using modarith::Reduction;

constexpr unsigned kFillThreads = 64;
constexpr int64_t kLineBytes = 128;

/// The arguments of the fill kernel. An exponent for each bit of a position follows.
enum FillWord : uint8_t { SegmentWord, SizeWord, BaseExponentWord, FirstExponentWord };

uint64_t twiddleExponent(BasisAttr basis, unsigned stage, int64_t bit, bool inverse) {
  // The twiddle is root^rev(2^k + i) for the k bits i above the stage's, or root^rev(i) with one
  // bit fewer to reverse if the ring is cyclic.
  uint64_t exponent = basis.getOrder() >> (bit - stage + 1);
  if (bit == stage)
    exponent = basis.getCyclic() ? 0 : uint64_t(1) << stage;
  return inverse ? negMod(exponent, basis.getOrder()) : exponent;
}

Value Twiddles::emitTableAddress(const Thread &thread) {
  IntegerBuilder &b = thread.b;
  Value tables = ArgumentOp::create(b, b.getI64Type(), b.number(0), TablesWord * kWordBytes);
  // The offsets are known once all kernels have asked for their segments.
  offsetLookups.push_back(
      LookupOp::create(b, b.getI64Type(), thread.modulusIndex, ArrayRef<int64_t>()));
  return b.add(tables, offsetLookups.back().getResult());
}

int64_t Twiddles::offsetOf(const Segment &segment, modarith::ArithmeticAttr arithmetic) {
  Class &tables = classes[arithmetic];
  for (auto &[known, offset] : tables.segments)
    if (known == segment)
      return offset;
  int64_t bytes = segment.size() * twiddleBytes(arithmetic.getRules(), segment.isHalved);
  auto offset = int64_t(llvm::alignTo(tables.bytes, std::min(bytes, kLineBytes)));
  tables.segments.emplace_back(segment, offset);
  tables.bytes = offset + bytes;
  return offset;
}

int64_t Twiddles::finish(int64_t start, Kernels &kernels, ImplicitLocOpBuilder &plan) {
  Words tableOffsets(basis.getModuli().size(), 0);
  int64_t end = start;
  for (auto &[arithmetic, tables] : classes) {
    // The basis repeats a modulus wherever a ring needs it, and one table serves all its places.
    DenseMap<std::pair<uint64_t, uint64_t>, int64_t> offsets;
    tables.modulusIndices.remove_if([&](unsigned index) {
      auto [entry, isNew] =
          offsets.try_emplace({basis.getModuli()[index], basis.getRoots()[index]}, end);
      tableOffsets[index] = entry->second;
      end += isNew ? int64_t(llvm::alignTo(tables.bytes, kLineBytes)) : 0;
      return !isNew;
    });
  }
  for (LookupOp lookup : offsetLookups)
    lookup.setTable(asSigned(tableOffsets));

  for (auto &[arithmetic, tables] : classes) {
    std::map<bool, KernelOp> fillers;
    for (auto &[segment, offset] : tables.segments) {
      KernelOp &kernel = fillers[segment.isHalved];
      if (!kernel)
        kernel = emitFillKernel(kernels, arithmetic.getRules(), segment.isHalved,
                                tables.modulusIndices.getArrayRef(), tableOffsets);
      Arguments arguments;
      arguments.add(offset, DispatchOp::kTables);
      arguments.add(segment.size());
      arguments.add(int64_t(segment.base));
      for (uint64_t exponent : segment.exponents)
        arguments.add(int64_t(exponent));
      arguments.padTo(kernel.getArgumentCount());
      SmallVector<int64_t> grid = {llvm::divideCeilSigned(segment.size(), int64_t(kFillThreads)),
                                   int64_t(tables.modulusIndices.size()), 1};
      DispatchOp::create(plan, kernel.getName(), grid, arguments.bases, arguments.words,
                         /*after=*/ArrayRef<int32_t>(), /*facts=*/FactsAttr());
    }
  }
  return end - start;
}

/// The words of a twiddle, as encodeConstant gives them, from its Montgomery form w 2^64.
static Registers encodeTwiddle(IntegerBuilder &b, WordEmitter &m, Value scaled,
                               const Arithmetic &rules) {
  auto timesPowerOfTwo = [&](unsigned exponent) -> Value {
    if (exponent == 64)
      return scaled;
    return UnsignedFormulas(m, Arithmetic())
        .montgomeryReduced(m.multiplyWide(scaled, m.constant(uint64_t(1) << exponent)));
  };
  Value w = timesPowerOfTwo(rules.constants == Reduction::Montgomery ? rules.width : 0);
  if (rules.isFloat()) {
    Value q = m.parameter(Parameter::Modulus);
    Value centred = b.select(b.less(b.shiftRight(q, 1), w), b.sub(w, q), w);
    return {b.asBits(arith::SIToFPOp::create(b, b.getF64Type(), centred))};
  }
  if (rules.isSplit()) {
    UnsignedFormulas formulas(m, rules);
    return {formulas.split(w), formulas.split(timesPowerOfTwo(32))};
  }
  unsigned stored = 8 * rules.wordBytes();
  Registers words = {b.resize(w, stored)};
  // w 2^64 = quotient q + scaled, so the quotient is -scaled / q modulo 2^64.
  if (rules.hasQuotients()) {
    Value quotient = b.mul(b.sub(m.constant(0), scaled), m.parameter(Parameter::Inverse));
    words.push_back(b.resize(b.shiftRight(quotient, 64 - rules.width), stored));
  }
  return words;
}

KernelOp Twiddles::emitFillKernel(Kernels &kernels, const Arithmetic &rules, bool isHalved,
                                  ArrayRef<unsigned> modulusIndices,
                                  ArrayRef<uint64_t> tableOffsets) {
  KernelOp kernel = kernels.create("fill_twiddles", kFillThreads);
  IntegerBuilder b = Kernels::builderIn(kernel);
  kernel.setArgumentCount(FirstExponentWord + basis.getLogN() - 1);
  auto argument = [&](unsigned word, unsigned width) -> Value {
    return ArgumentOp::create(b, b.getIntegerType(width), b.number(0), word * kWordBytes);
  };
  Value position = b.add(b.mul(BlockIdOp::create(b, 0), kFillThreads), ThreadIdOp::create(b));
  // Constant memory is scarce, so these tables have only the moduli that the grid covers.
  auto pick = [&](ArrayRef<uint64_t> all) {
    return llvm::map_to_vector(modulusIndices, [&](unsigned index) { return all[index]; });
  };
  Words moduli = pick(basis.getModuli());
  Value modulusIndex = BlockIdOp::create(b, 1);
  Value inside = b.less(position, argument(SizeWord, 32));
  ModulusConstants modulus(inside.getDefiningOp(), modulusIndex, moduli);
  auto montgomeryForms = [&](bool ofRoots) {
    Words forms;
    for (auto [q, root] : llvm::zip(moduli, pick(basis.getRoots())))
      forms.push_back(encodeConstant(ofRoots ? root : 1, q, Reduction::Montgomery, 64).value);
    return b.lookUp(modulusIndex, forms, 64);
  };

  b.when(inside, [&] {
    Value exponent = argument(BaseExponentWord, 32);
    for (unsigned bit = 0; bit + 1 < basis.getLogN(); ++bit)
      exponent = b.add(exponent, b.mul(b.bitAnd(b.shiftRight(position, bit), 1),
                                       argument(FirstExponentWord + bit, 32)));

    // Square and multiply. Higher bits of the exponent are multiples of the root's order.
    WordEmitter m(b, modulus, 64);
    auto multiply = [&](Value x, Value y) {
      return UnsignedFormulas(m, Arithmetic()).montgomeryReduced(m.multiplyWide(x, y));
    };
    Value bits = b.number(llvm::Log2_64(basis.getOrder()));
    Value power = b.loop(bits, 1, {montgomeryForms(false), montgomeryForms(true)},
                         [&](Value bit, ValueRange state) -> SmallVector<Value> {
                           Value isClear = b.equal(b.bitAnd(b.shiftRight(exponent, bit), 1), 0);
                           return {b.select(isClear, state[0], multiply(state[0], state[1])),
                                   multiply(state[1], state[1])};
                         })[0];

    Value address =
        b.add(argument(SegmentWord, 64), b.lookUp(modulusIndex, pick(tableOffsets), 64));
    address = b.add(address, b.resize(b.mul(position, twiddleBytes(rules, isHalved)), 64));
    Registers words = encodeTwiddle(b, m, power, rules);
    WriteOp::create(b, Space::Global, address, 0, ValueRange(words).drop_front(isHalved));
  });
  return kernel;
}

} // namespace ringsmith
