// tile-compact-lookups, which Passes.td describes.
#include "compiler/Support/Integers.h"
#include "compiler/Transforms/Thread/Passes.h"

#include "llvm/ADT/MapVector.h"

#include <map>

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {

#define GEN_PASS_DEF_COMPACTLOOKUPS
#include "compiler/Transforms/Thread/Passes.h.inc"

namespace {

/// Tables of fewer entries together take little memory, and are not worth a second read.
constexpr size_t kLeastEntries = 4096;

void compact(ArrayRef<LookupOp> lookups, size_t length) {
  llvm::MapVector<ArrayRef<int64_t>, SmallVector<int64_t>> tables;
  for (LookupOp lookup : lookups)
    tables.try_emplace(lookup.getTable());
  if (tables.size() * length < kLeastEntries)
    return;
  std::map<SmallVector<int64_t>, int64_t> known;
  SmallVector<int64_t> places;
  for (size_t index = 0; index < length; ++index) {
    auto row = llvm::map_to_vector(tables, [&](auto &table) { return table.first[index]; });
    auto [place, isNew] = known.try_emplace(row, known.size());
    places.push_back(place->second);
    if (isNew)
      for (auto &[table, distinct] : tables)
        distinct.push_back(table[index]);
  }
  if (2 * known.size() > length)
    return;

  auto placeTable = DenseI64ArrayAttr::get(lookups.front()->getContext(), places);
  for (LookupOp lookup : lookups) {
    IntegerBuilder b(lookup.getLoc(), lookup);
    lookup.getIndexMutable().assign(
        LookupOp::create(b, b.getI32Type(), lookup.getIndex(), placeTable));
    lookup.setTable(tables[lookup.getTable()]);
  }
}

struct CompactLookupsPass : impl::CompactLookupsBase<CompactLookupsPass> {
  LogicalResult run(ModuleOp module) override {
    std::map<size_t, SmallVector<LookupOp>> byLength;
    module.walk([&](LookupOp lookup) { byLength[lookup.getTable().size()].push_back(lookup); });
    for (auto &[length, lookups] : byLength)
      compact(lookups, length);
    return success();
  }
};

} // namespace
} // namespace ringsmith
