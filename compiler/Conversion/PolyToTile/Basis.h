// Lists the moduli of a program so that each of its rings is a run of consecutive entries.
#ifndef RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_BASIS_H
#define RINGSMITH_COMPILER_CONVERSION_POLYTOTILE_BASIS_H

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
      indexOf(ring);
  }

  unsigned indexOf(poly::RingAttr ring) {
    auto [entry, isNew] = firstIndices.try_emplace(ring);
    if (!isNew)
      return entry->second;
    llvm::SmallVector<Entry> run;
    for (auto [limb, q] : llvm::enumerate(ring.getModuli())) {
      // The operand of a repeat is never transformed.
      uint64_t root = ring.getN() == model.getN() ? ring.getGivenRoot(limb) : 0;
      run.emplace_back(q, root != 0 ? root : smallestRoot(q));
    }
    return entry->second = findOrAppend(run);
  }

  unsigned indexOfAuxiliary(uint64_t modulus) { return findOrAppend({{modulus, 0}}); }

  tile::BasisAttr finish() const {
    return tile::BasisAttr::get(model.getContext(), llvm::Log2_64(model.getN()), model.getCyclic(),
                                llvm::to_vector(llvm::make_first_range(entries)),
                                llvm::to_vector(llvm::make_second_range(entries)));
  }

private:
  /// A modulus and its root.
  using Entry = std::pair<uint64_t, uint64_t>;

  uint64_t smallestRoot(uint64_t q) {
    uint64_t &root = smallestRoots[q];
    return root != 0 ? root : root = smallestPrimitiveRoot(model.getOrder(), q);
  }

  /// The run may also start in the last entries and go on beyond them.
  unsigned findOrAppend(llvm::ArrayRef<Entry> run) {
    for (unsigned first = 0;; ++first) {
      llvm::ArrayRef<Entry> there =
          llvm::ArrayRef(entries).drop_front(first).take_front(run.size());
      if (there == run.take_front(there.size())) {
        llvm::append_range(entries, run.drop_front(there.size()));
        return first;
      }
    }
  }

  poly::RingAttr model;
  llvm::SmallVector<Entry> entries;
  llvm::DenseMap<poly::RingAttr, unsigned> firstIndices;
  std::map<uint64_t, uint64_t> smallestRoots;
};

} // namespace ringsmith

#endif
