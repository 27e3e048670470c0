#include "compiler/Target/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace ringsmith {

Expected<std::string> readText(StringRef path) {
  auto buffer = MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer)
    return createStringError("cannot read " + path + ": " + buffer.getError().message());
  StringRef text = (*buffer)->getBuffer();
  ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (hasUTF16ByteOrderMark(bytes) && convertUTF16ToUTF8String(bytes, converted))
    return converted;
  text.consume_front("\xef\xbb\xbf");
  return text.str();
}

std::optional<Complaint> JsonEntry::readFile(StringRef what, StringRef path,
                                             function_ref<void(JsonEntry)> read) {
  Expected<std::string> text = readText(path);
  if (!text)
    return Complaint{toString(text.takeError()), {}};
  Complaint complaint;
  if (Expected<json::Value> root = json::parse(*text))
    read(JsonEntry(&*root, "", "", complaint));
  else
    complaint.message = "it is not JSON: " + toString(root.takeError());
  if (complaint.message.empty())
    return std::nullopt;
  complaint.message = ("the " + what + " " + path + ": " + complaint.message).str();
  return complaint;
}

void JsonEntry::complain(const Twine &problem) const {
  if (!complaint->message.empty())
    return;
  complaint->message = ((name.empty() ? "it" : "\"" + name + "\"") + " " + problem).str();
  if (!topKey.empty())
    complaint->keys = {topKey};
}

JsonEntry JsonEntry::operator[](StringRef key) const {
  const json::Object *object = value ? value->getAsObject() : nullptr;
  return {object ? object->get(key) : nullptr, (name.empty() ? key : name + "." + key).str(),
          name.empty() ? key.str() : topKey, *complaint};
}

void JsonEntry::allow(ArrayRef<StringRef> keys) const {
  const json::Object *object = value ? value->getAsObject() : nullptr;
  if (!object) {
    complain("must be an object");
    return;
  }
  for (const auto &[key, unused] : *object)
    if (!is_contained(keys, StringRef(key)))
      (*this)[key].complain("is not one of " + join(keys, ", "));
}

std::vector<JsonEntry> JsonEntry::elements() const {
  if (!value)
    return {};
  const json::Array *array = value->getAsArray();
  if (!array)
    return {*this};
  std::vector<JsonEntry> result;
  for (auto [index, element] : enumerate(*array))
    result.push_back({&element, name + "[" + std::to_string(index) + "]", topKey, *complaint});
  return result;
}

unsigned JsonEntry::integer(unsigned min, unsigned max) const {
  std::optional<int64_t> number = value ? value->getAsInteger() : std::nullopt;
  if (number && *number >= min && *number <= max)
    return *number;
  complain("must be a whole number from " + Twine(min) + " to " + Twine(max));
  return min;
}

double JsonEntry::positive() const {
  std::optional<double> number = value ? value->getAsNumber() : std::nullopt;
  if (number && *number > 0)
    return *number;
  complain("must be a positive number");
  return 1;
}

std::string JsonEntry::text() const {
  if (std::optional<StringRef> string = value ? value->getAsString() : std::nullopt)
    return string->str();
  complain("must be a string");
  return {};
}

unsigned JsonEntry::choice(ArrayRef<StringRef> choices) const {
  std::string given = text();
  const StringRef *found = find(choices, given);
  if (found != choices.end())
    return found - choices.begin();
  complain("must be one of " + join(choices, ", ") + ", not " + given);
  return 0;
}

} // namespace ringsmith
