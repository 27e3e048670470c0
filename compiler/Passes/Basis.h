// Lists the moduli of a program so that each of its rings is a run of consecutive rows.
#ifndef RINGSMITH_COMPILER_PASSES_BASIS_H
#define RINGSMITH_COMPILER_PASSES_BASIS_H

#include "dialects/Poly/Poly.h"
#include "dialects/Support/NumberTheory.h"
#include "dialects/Tile/Tile.h"

#include <map>

namespace ringsmith {

class BasisBuilder {
public:
  /// Long rings come first, so that their parts are found inside them.
  explicit BasisBuilder(llvm::SmallVector<poly::RingAttr> rings) : model(rings.front()) {
    llvm::stable_sort(rings, [](auto a, auto b) { return a.getLimbCount() > b.getLimbCount(); });
    for (poly::RingAttr ring : rings)
      rowOf(ring);
  }

  unsigned rowOf(poly::RingAttr ring) {
    auto [entry, isNew] = firstRows.try_emplace(ring);
    if (!isNew)
      return entry->second;
    llvm::SmallVector<Row> run;
    for (auto [limb, q] : llvm::enumerate(ring.getModuli())) {
      uint64_t root = ring.getGivenRoot(limb);
      run.emplace_back(q, root != 0 ? root : smallestRoot(q));
    }
    return entry->second = findOrAppend(run);
  }

  unsigned rowOfAuxiliary(uint64_t modulus) { return findOrAppend({{modulus, 0}}); }

  tile::BasisAttr finish() const {
    return tile::BasisAttr::get(model.getContext(), llvm::Log2_64(model.getN()), model.getCyclic(),
                                llvm::to_vector(llvm::make_first_range(rows)),
                                llvm::to_vector(llvm::make_second_range(rows)));
  }

private:
  /// A modulus and its root.
  using Row = std::pair<uint64_t, uint64_t>;

  uint64_t smallestRoot(uint64_t q) {
    uint64_t &root = smallestRoots[q];
    return root != 0 ? root : root = smallestPrimitiveRoot(model.getOrder(), q);
  }

  /// The run may also start in the last rows and go on beyond them.
  unsigned findOrAppend(llvm::ArrayRef<Row> run) {
    for (unsigned first = 0;; ++first) {
      llvm::ArrayRef<Row> there = llvm::ArrayRef(rows).drop_front(first).take_front(run.size());
      if (there == run.take_front(there.size())) {
        llvm::append_range(rows, run.drop_front(there.size()));
        return first;
      }
    }
  }

  poly::RingAttr model;
  llvm::SmallVector<Row> rows;
  llvm::DenseMap<poly::RingAttr, unsigned> firstRows;
  std::map<uint64_t, uint64_t> smallestRoots;
};

} // namespace ringsmith

#endif
