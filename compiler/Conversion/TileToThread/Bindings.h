// Writes the records of instances, and the constants that they point to. Record.h has the formats.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BINDINGS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_BINDINGS_H

#include "compiler/Conversion/TileToThread/Variants.h"

#include <map>

namespace ringsmith {

/// The arguments of a thread.dispatch.
struct Arguments {
  llvm::SmallVector<int32_t> bases;
  llvm::SmallVector<int64_t> words;

  void add(int64_t word, int32_t base = thread::DispatchOp::kNumber) {
    bases.push_back(base);
    words.push_back(word);
  }

  void padTo(size_t size) {
    bases.resize(size, thread::DispatchOp::kNumber);
    words.resize(size, 0);
  }
};

/// The entries of one sum of a mix. A short last digit gets zeros.
Words entriesOf(tile::MatrixOp op, unsigned target, unsigned digit);

class RecordWriter {
public:
  RecordWriter(tile::BasisAttr basis, const Variants &variants, unsigned storageBytes)
      : basis(basis), variants(variants), storageBytes(storageBytes) {}

  /// The extent of the grid's x axis that an instance needs.
  int64_t blocksOf(tile::InstanceOp instance) const;
  /// The views of its lists go to `lists`, which will start at the word `firstListWord`.
  void write(tile::InstanceOp instance, unsigned bodyNumber, Arguments &arguments,
             size_t firstListWord, Arguments &lists);

  /// The start of the tables.
  llvm::ArrayRef<uint64_t> getConstants() const { return constants; }

  void writeView(tile::ViewOp view, Arguments &arguments) const;
  /// The constants of a matrix's correction, if it has one.
  Words encodeWeights(tile::MatrixOp op, bool forBytes) const;
  /// Adds the address of these words in the tables.
  void point(const Words &words, Arguments &arguments);

private:
  Words encodeConstants(tile::ConstantsOp op, tile::InstanceOp instance) const;
  void writeMatrix(tile::MatrixOp op, tile::InstanceOp instance, Arguments &arguments);
  Words encodeWordEntries(tile::MatrixOp op, tile::InstanceOp instance, unsigned digit) const;
  Words encodeByteEntries(tile::MatrixOp op, tile::InstanceOp instance, unsigned digit) const;

  tile::BasisAttr basis;
  const Variants &variants;
  unsigned storageBytes;
  Words constants;
  std::map<Words, size_t> positions;
};

} // namespace ringsmith

#endif
