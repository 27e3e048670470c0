// Lists of mnemonics, written as text so that the tables of the front ends stay short.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_WORDS_H
#define RINGSMITH_COMPILER_CONSTANTTIME_WORDS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ringsmith::check {

/// Whether `word` is in a list separated by spaces. An entry that ends in `*` is a prefix.
inline bool isOneOf(llvm::StringRef word, llvm::StringRef list) {
  return llvm::any_of(llvm::split(list, ' '), [&](llvm::StringRef entry) {
    return entry.consume_back("*") ? word.starts_with(entry) : word == entry;
  });
}

/// The first row of a table whose `names` list the word, or null.
template <typename Row, size_t Size>
const Row *findRow(const Row (&table)[Size], llvm::StringRef word) {
  const Row *row = llvm::find_if(table, [&](const Row &row) { return isOneOf(word, row.names); });
  return row == std::end(table) ? nullptr : row;
}

} // namespace ringsmith::check

#endif
