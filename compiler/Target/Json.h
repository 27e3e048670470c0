// Reads the small JSON files that people edit, with messages that name the entry at fault.
#ifndef RINGSMITH_COMPILER_TARGET_JSON_H
#define RINGSMITH_COMPILER_TARGET_JSON_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/JSON.h"

namespace ringsmith {

/// The text of a file without its byte-order mark. "-" is standard input.
llvm::Expected<std::string> readText(llvm::StringRef path);

/// What is wrong with a file, and the keys at its top level that are to blame, if any are.
struct Complaint {
  std::string message;
  std::vector<std::string> keys;
};

/// A value in a file. After the first complaint, accessors return harmless defaults.
class JsonEntry {
public:
  /// Reads the object in a file, and calls `read` on it. `what` says what the file is for.
  static std::optional<Complaint> readFile(llvm::StringRef what, llvm::StringRef path,
                                           llvm::function_ref<void(JsonEntry)> read);

  explicit operator bool() const { return value != nullptr; }
  JsonEntry operator[](llvm::StringRef key) const;

  /// Complains unless this is an object with no other keys than these.
  void allow(llvm::ArrayRef<llvm::StringRef> keys) const;
  /// The elements of a list. Any other value counts as a list of one.
  std::vector<JsonEntry> elements() const;
  unsigned integer(unsigned min, unsigned max) const;
  double positive() const;
  std::string text() const;
  /// The position of this string among `choices`.
  unsigned choice(llvm::ArrayRef<llvm::StringRef> choices) const;
  void complain(const llvm::Twine &problem) const;

private:
  JsonEntry(const llvm::json::Value *value, std::string name, std::string topKey,
            Complaint &complaint)
      : value(value), name(std::move(name)), topKey(std::move(topKey)), complaint(&complaint) {}

  const llvm::json::Value *value;
  /// The path to this value, and its first key.
  std::string name, topKey;
  Complaint *complaint;
};

} // namespace ringsmith

#endif
