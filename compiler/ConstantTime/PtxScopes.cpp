#include "compiler/ConstantTime/PtxScopes.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ringsmith::check::ptx {

static bool isSpecialRegister(StringRef name) {
  static constexpr StringLiteral kFamilies[] = {"%cluster", "%envreg",    "%globaltimer",
                                                "%pm",      "%lanemask_", "%reserved_smem_offset"};
  static constexpr StringLiteral kNames[] = {"%tid",
                                             "%ntid",
                                             "%ctaid",
                                             "%nctaid",
                                             "%laneid",
                                             "%warpid",
                                             "%nwarpid",
                                             "%smid",
                                             "%nsmid",
                                             "%gridid",
                                             "%nclusterid",
                                             "%is_explicit_cluster",
                                             "%clock",
                                             "%clock_hi",
                                             "%clock64",
                                             "%total_smem_size",
                                             "%aggr_smem_size",
                                             "%dynamic_smem_size",
                                             "%current_graph_exec",
                                             "WARP_SZ"};
  return is_contained(kNames, name) ||
         any_of(kFamilies, [&](StringRef family) { return name.starts_with(family); });
}

/// The prefix of a range may itself end in digits, so every split of the name is tried.
static bool isInRange(StringRef name, const StringMap<uint64_t> &ranges) {
  for (size_t size = name.size(); size > 1 && isDigit(name[size - 1]); --size) {
    uint64_t index;
    if (!name.substr(size - 1).getAsInteger(10, index) &&
        index < ranges.lookup(name.take_front(size - 1)))
      return true;
  }
  return false;
}

std::optional<Symbol> Scopes::find(StringRef name) {
  for (Scope &scope : reverse(scopes)) {
    if (auto known = scope.symbols.find(name); known != scope.symbols.end())
      return known->second;
    // Numbering registers at their first use keeps those of neighbouring code on one page.
    if (isInRange(name, scope.ranges))
      return scope.symbols[name] = {Symbol::Value, program.newRegisters()};
  }
  if (name == "_")
    return Symbol{Symbol::Value, kLiteral};
  return isSpecialRegister(name) ? std::optional(Symbol()) : std::nullopt;
}

Label Scopes::labelIn(Scope &scope, StringRef name) {
  auto [entry, isNew] = scope.labels.try_emplace(name);
  if (isNew)
    entry->second = program.newLabel();
  return entry->second;
}

void Scopes::close() {
  for (const auto &entry : scopes.back().labels)
    if (!program.isBound(entry.second))
      aliases.emplace_back(entry.second, labelIn(scopes[scopes.size() - 2], entry.first()));
  scopes.pop_back();
}

std::optional<std::string> Scopes::closeFunction() {
  std::optional<std::string> undefined;
  for (const auto &entry : scopes.back().labels)
    if (!program.isBound(entry.second))
      undefined = entry.first().str();
  for (auto [inner, outer] : reverse(aliases))
    program.alias(inner, outer);
  aliases.clear();
  scopes.pop_back();
  return undefined;
}

void Scopes::declareTargets(StringRef name, std::vector<Label> labels) {
  scopes.back().targets[name] = std::move(labels);
}

ArrayRef<Label> Scopes::findTargets(StringRef name) const {
  for (const Scope &scope : reverse(scopes))
    if (auto known = scope.targets.find(name); known != scope.targets.end())
      return known->second;
  return {};
}

} // namespace ringsmith::check::ptx
