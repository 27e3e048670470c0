// The arguments of a launch, in 64-bit words:
//
//   the address of the tables | the byte offset of the records | jobs | a record for each instance
//   | lists
//
// The grid's y axis counts jobs. A job is 16 bits that name an instance and one of its limbs, and
// the x axis counts that limb's tiles over all leading axes. The instance's record holds all that
// its body does not know.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_RECORD_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_RECORD_H

#include "dialects/Tile/Tile.h"

namespace ringsmith {

constexpr unsigned kWordBytes = 8;

enum LaunchWord : uint8_t { TablesWord, RecordsWord, FirstJobWord };
constexpr unsigned kJobsPerWord = 4;
constexpr unsigned kJobLimbBits = 10;
constexpr unsigned kMaxInstances = 1U << (16 - kJobLimbBits);

/// The start of a record. The extents of all axes but the first follow, and then the bindings.
enum RecordWord : uint8_t {
  BodyWord,
  FirstModulusWord,
  LimbsWord,
  BlocksWord,
  PolynomialsWord,
  FirstExtentWord
};

/// A view is its address, a stride in bytes for each axis, and its element if it is permuted,
/// and its digit size if it has one. Constants are an address, an extent is a number, and a matrix
/// is these words. A staged mix finds its matrix through its job instead. A list is the byte offset
/// of its views, which follow the last record.
enum MatrixWord : uint8_t {
  SourceModulusWord,
  SourceCountWord,
  CorrectionModulusWord,
  ScalesWord,
  WeightsWord,
  EntriesWord,
  DigitStrideWord,
  BiasesWord,
  MatrixWordCount
};

inline unsigned wordsPerViewOf(tile::ViewType view) {
  return 1 + view.getStrideCount() + view.isPermuted() + view.knowsDigits();
}

inline unsigned listWordsOf(tile::InstanceOp instance) {
  unsigned words = 0;
  for (mlir::Value binding : instance.getBindings())
    if (auto list = binding.getDefiningOp<tile::ListOp>())
      words += list.getEntries().size() * wordsPerViewOf(list.getType());
  return words;
}

inline unsigned wordCountOf(mlir::Value argument) {
  mlir::Type binding = argument.getType();
  if (auto view = mlir::dyn_cast<tile::ViewType>(binding))
    return view.getListAxis() ? 1 : wordsPerViewOf(view);
  if (llvm::any_of(argument.getUsers(), llvm::IsaPred<tile::DepositOp, tile::StagedMixOp>))
    return 0;
  return mlir::isa<tile::MatrixType>(binding) ? MatrixWordCount : 1;
}

/// The first word of a binding. One past the last binding gives the size of the record.
inline unsigned firstWordOf(tile::BodyOp body, unsigned binding) {
  unsigned word = FirstExtentWord + std::max(body.getRank(), 1U) - 1;
  for (mlir::Value before : body.getBody()->getArguments().take_front(binding))
    word += wordCountOf(before);
  return word;
}

/// A limb's factor is a value and a quotient. Its final factors are two of those.
inline unsigned wordsPerLimbOf(mlir::Type constants) {
  if (mlir::isa<tile::TermsType>(constants))
    return 1;
  return mlir::isa<tile::FactorsType>(constants) ? 2 : 4;
}

/// A mix scales each source by a value and a quotient, and adds an offset. The fourth word aligns.
constexpr unsigned kWordsPerScale = 4;

/// How a body's sums take integers that are wider than the arithmetic of a target allows.
struct Pieces {
  unsigned count, bits;

  Pieces(unsigned integerBits, unsigned maxBits)
      : count(llvm::divideCeil(integerBits, maxBits)), bits(llvm::divideCeil(integerBits, count)) {}
};

/// The words that the entries of one sum take, with room for the most pieces that any target needs.
inline unsigned wordsPerSumOf(tile::MatrixType matrix, unsigned maxCombineBits) {
  unsigned terms = matrix.getSources() + matrix.getCorrected();
  return llvm::alignTo(terms * Pieces(matrix.getBits(), maxCombineBits).count, 2);
}

inline bool isPairProduct(mlir::Operation *op) {
  auto product = mlir::dyn_cast<tile::MulOp>(op);
  return product && product.getPairs();
}

inline bool needsTwiddles(tile::BodyOp body) {
  bool needs = false;
  body.walk(
      [&](mlir::Operation *op) { needs |= mlir::isa<tile::StagesOp>(op) || isPairProduct(op); });
  return needs;
}

/// Whether a body's mixes run on the tensor cores, apart from narrow ones beside a staged mix.
inline bool usesTensorCores(tile::BodyOp body) { return body.getAnyLayout().hasLimbsInLanes(); }

inline bool mixesBytes(tile::BodyOp body) { return body.walksLimbs() && usesTensorCores(body); }

} // namespace ringsmith

#endif
