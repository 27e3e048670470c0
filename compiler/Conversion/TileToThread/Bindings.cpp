#include "compiler/Conversion/TileToThread/Bindings.h"
#include "compiler/Arithmetic/Parameters.h"
#include "compiler/Conversion/TileToThread/Record.h"
#include "compiler/Conversion/TileToThread/TensorCores.h"
#include "dialects/Support/NumberTheory.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ringsmith::thread;
using namespace ringsmith::tile;

namespace ringsmith {

using modarith::Arithmetic;

static void appendFactor(Words &words, uint64_t w, uint64_t q, const Arithmetic &rules) {
  EncodedConstant encoded = encodeConstant(w, q, rules.constants, rules.width);
  words.append({encoded.value, encoded.second});
}

/// Appends each entry once for each piece of the integer that it meets.
static void appendEntries(Words &words, ArrayRef<uint64_t> entries, unsigned integerBits,
                          uint64_t q, const Arithmetic &rules) {
  Pieces pieces(integerBits, rules.maxCombineBits());
  for (uint64_t entry : entries)
    for (unsigned piece = 0; piece < pieces.count; ++piece)
      words.push_back(encodeConstant(mulMod(entry, uint64_t(1) << piece * pieces.bits, q), q,
                                     rules.combiner(), rules.width)
                          .value);
}

Words entriesOf(MatrixOp op, unsigned target, unsigned digit) {
  MatrixType type = op.getType();
  Words entries(op.getValue().getRow(target).drop_front(size_t(digit) * type.getSources()));
  entries.resize(type.getSources() + type.getCorrected(), 0);
  return entries;
}

int64_t RecordWriter::blocksOf(InstanceOp instance) const {
  BodyOp body = variants.bodyOf(instance);
  return llvm::divideCeilSigned(llvm::product_of(instance.getDomain().getShape()),
                                int64_t(body.getRepeat()))
         << body.getAnyLayout().getBlocks().size();
}

void RecordWriter::write(InstanceOp instance, unsigned bodyNumber, Arguments &arguments,
                         size_t firstListWord, Arguments &lists) {
  ArrayType domain = instance.getDomain();
  arguments.add(bodyNumber);
  arguments.add(domain.getFirstModulus());
  arguments.add(domain.getLimbs());
  arguments.add(blocksOf(instance));
  arguments.add(llvm::product_of(domain.getShape()));
  for (unsigned axis = 1; axis < domain.getRank(); ++axis)
    arguments.add(domain.getShape()[axis]);
  for (auto [argument, binding] :
       llvm::zip(variants.bodyOf(instance).getBody()->getArguments(), instance.getBindings()))
    if (wordCountOf(argument) > 0)
      llvm::TypeSwitch<Operation *>(binding.getDefiningOp())
          .Case([&](ViewOp view) { writeView(view, arguments); })
          .Case([&](ListOp list) {
            arguments.add(int64_t((firstListWord + lists.words.size()) * kWordBytes));
            for (ViewOp view : viewsOf(list))
              writeView(view, lists);
          })
          .Case([&](ConstantsOp op) { point(encodeConstants(op, instance), arguments); })
          .Case([&](MatrixOp op) { writeMatrix(op, instance, arguments); })
          .Case([&](arith::ConstantIntOp extent) { arguments.add(extent.value()); });
}

void RecordWriter::writeView(ViewOp view, Arguments &arguments) const {
  auto operand = dyn_cast<BlockArgument>(view.getBuffer());
  auto limbBytes = int64_t(basis.getN() * storageBytes >> view.getType().getRepeatBits());
  arguments.add(int64_t(view.getOffset()) * limbBytes,
                operand ? int32_t(operand.getArgNumber()) : DispatchOp::kWorkspace);
  for (int64_t stride : view.getStrides())
    arguments.add(stride * limbBytes);
  // Coefficient i goes to i g, so a thread that gathers coefficients needs the inverse of g.
  if (std::optional<uint64_t> g = view.getElement())
    arguments.add(
        int64_t(view.getType().getCoefficients() ? inverseMod(*g, basis.getOrder()) : *g));
  if (std::optional<uint64_t> size = view.getDigitSize())
    arguments.add(int64_t(*size));
}

Words RecordWriter::encodeConstants(ConstantsOp op, InstanceOp instance) const {
  if (isa<TermsType>(op.getType()))
    return Words(residuesOf(op));
  Words words;
  for (auto [limb, w] : llvm::enumerate(residuesOf(op))) {
    unsigned modulusIndex = instance.getDomain().getFirstModulus() + limb;
    uint64_t q = basis.getModuli()[modulusIndex];
    Arithmetic rules = variants.arithmeticOf(variants.bodyOf(instance), modulusIndex).getRules();
    appendFactor(words, w, q, rules);
    if (isa<FinalFactorsType>(op.getType())) {
      // The last twiddle is 1 in a cyclic ring, and otherwise root^(-N/2) = root^(3N/2).
      uint64_t exponent = basis.getCyclic() ? 0 : 3 * basis.getN() / 2;
      appendFactor(words, mulMod(w, powMod(basis.getRoots()[modulusIndex], exponent, q), q), q,
                   rules);
    }
  }
  return words;
}

void RecordWriter::writeMatrix(MatrixOp op, InstanceOp instance, Arguments &arguments) {
  MatrixAttr matrix = op.getValue();
  arguments.add(matrix.getSourceModulus());
  arguments.add(matrix.getSourceCount());
  arguments.add(matrix.getCorrectionModulus());

  Words scales;
  for (auto [source, factor] : llvm::enumerate(matrix.getFactors())) {
    appendFactor(scales, factor, basis.getModuli()[matrix.getSourceModulus() + source],
                 variants.forSources().getRules());
    scales.append({matrix.getOffsets()[source], 0});
  }
  point(scales, arguments);

  BodyOp body = variants.bodyOf(instance);
  bool bytes = mixesBytes(body);
  point(encodeWeights(op, bytes), arguments);

  unsigned digits = llvm::divideCeil(matrix.getSourceCount(), op.getType().getSources());
  Words entries;
  for (unsigned digit = 0; digit < digits; ++digit)
    entries.append(bytes ? encodeByteEntries(op, instance, digit)
                         : encodeWordEntries(op, instance, digit));
  size_t stride = entries.size() / digits;
  // A block fills its whole buffer, whatever this instance needs of it.
  size_t fetched = bytes ? body.getSharedBytes() / kWordBytes : 0;
  entries.resize(entries.size() - stride + std::max(stride, fetched), 0);
  point(entries, arguments);
  arguments.add(int64_t(stride * kWordBytes));
  Words biases;
  for (unsigned digit = 0; digit < digits; ++digit) {
    for (auto [target, q] : llvm::enumerate(moduliOf(basis, instance.getDomain()))) {
      uint64_t bias = matrix.getBias(target, digit);
      biases.push_back(bytes ? encodeForBytes(bias, q, variants.arithmeticOf(body, 0).getRules(),
                                              stepsOf(op.getType()))
                             : bias);
    }
  }
  point(biases, arguments);
}

Words RecordWriter::encodeWeights(MatrixOp op, bool forBytes) const {
  if (!op.getType().getCorrected())
    return {};
  MatrixAttr matrix = op.getValue();
  // The constant term leads, in a pair of its own.
  Words words = {matrix.getWeights().back(), 0};
  Words entries(matrix.getWeights().drop_back());
  uint64_t m = basis.getModuli()[matrix.getCorrectionModulus()];
  Arithmetic rules = variants.forCorrections(op.getType().getBits()).getRules();
  if (forBytes) {
    entries.resize(weightCountOf(op.getType()), 0);
    appendByteEntries(words, SmallVector<Words>(kQuad, entries), Words(kQuad, m), rules);
  } else {
    appendEntries(words, entries, op.getType().getBits(), m, rules);
  }
  return words;
}

Words RecordWriter::encodeWordEntries(MatrixOp op, InstanceOp instance, unsigned digit) const {
  BodyOp body = variants.bodyOf(instance);
  size_t stride = wordsPerSumOf(op.getType(), variants.maxCombineBits(body));
  Words words;
  for (unsigned target = 0; target < instance.getDomain().getLimbs(); ++target) {
    unsigned modulusIndex = instance.getDomain().getFirstModulus() + target;
    appendEntries(words, entriesOf(op, target, digit), op.getType().getBits(),
                  basis.getModuli()[modulusIndex],
                  variants.arithmeticOf(body, modulusIndex).getRules());
    words.resize((target + 1) * stride, 0);
  }
  return words;
}

Words RecordWriter::encodeByteEntries(MatrixOp op, InstanceOp instance, unsigned digit) const {
  ArrayRef<uint64_t> moduli = moduliOf(basis, instance.getDomain());
  Arithmetic rules = variants.arithmeticOf(variants.bodyOf(instance), 0).getRules();
  Words words;
  for (unsigned first = 0; first < moduli.size(); first += kQuad) {
    ArrayRef<uint64_t> quad = moduli.drop_front(first).take_front(kQuad);
    auto targets =
        llvm::map_to_vector(llvm::seq<unsigned>(first, first + quad.size()),
                            [&](unsigned target) { return entriesOf(op, target, digit); });
    appendByteEntries(words, targets, quad, rules);
  }
  return words;
}

void RecordWriter::point(const Words &words, Arguments &arguments) {
  if (words.empty())
    return arguments.add(0);
  auto [position, isNew] = positions.try_emplace(words, constants.size());
  if (isNew) {
    // Threads read 16 bytes at a time, and warps whole lines of 128.
    constants.append(words);
    constants.resize(llvm::alignTo(constants.size(), 16), 0);
  }
  arguments.add(int64_t(position->second * kWordBytes), DispatchOp::kTables);
}

} // namespace ringsmith
