#include "compiler/Settings/Schedule.h"
#include "compiler/Settings/Json.h"

using namespace llvm;

namespace ringsmith {

using modarith::Reduction;

constexpr std::array<StringRef, 3> kWordNames = {"u32", "f64", "u64"};
constexpr std::array<unsigned, 3> kWordWidths = {32, 53, 64};
constexpr std::array<StringRef, 2> kMixNames = {"words", "bytes"};

std::optional<unsigned> PerPass::at(int pass) const {
  if (values.size() == 1)
    return values.front();
  if (pass >= 0 && unsigned(pass) < values.size())
    return values[pass];
  return std::nullopt;
}

static std::vector<unsigned> readIntegers(const JsonEntry &list, unsigned min, unsigned max) {
  std::vector<unsigned> numbers;
  for (const JsonEntry &element : list.elements())
    numbers.push_back(element.integer(min, max));
  return numbers;
}

/// One of the reductions from `first` on.
static std::optional<Reduction> readReduction(const JsonEntry &entry, Reduction first) {
  if (!entry)
    return std::nullopt;
  SmallVector<StringRef> names;
  for (auto i = unsigned(first); i <= unsigned(Reduction::Fma); ++i)
    names.push_back(nameOf(Reduction(i)));
  return Reduction(unsigned(first) + entry.choice(names));
}

static ArithmeticChoice readChoice(const JsonEntry &entry) {
  entry.allow({"limbs", "word", "constants", "products"});
  ArithmeticChoice choice;
  choice.limbs = readIntegers(entry["limbs"], 0, UINT16_MAX);
  if (JsonEntry word = entry["word"])
    choice.width = kWordWidths[word.choice(kWordNames)];
  choice.constants = readReduction(entry["constants"], Reduction::Shoup);
  choice.products = readReduction(entry["products"], Reduction::Montgomery);
  return choice;
}

Expected<Schedule> Schedule::read(StringRef path) {
  Schedule schedule;
  Error error = JsonEntry::readFile("schedule", path, [&](const JsonEntry &file) {
    if (file["version"] && file["version"].integer(1, UINT_MAX) > kVersion)
      file.complain("was written by a later Ringsmith, which reads version " + Twine(kVersion));
    file.allow({"version", "passes", "register_bits", "threads", "register_cap", "arithmetic",
                "mix", "fused_mix_terms"});
    schedule.passes = readIntegers(file["passes"], 1, 17);
    schedule.registerBits.values = readIntegers(file["register_bits"], 1, 5);
    schedule.threads.values = readIntegers(file["threads"], 32, 1024);
    if (!all_of(schedule.threads.values, isPowerOf2_32))
      file["threads"].complain("must be a power of two");
    schedule.registerCap.values = readIntegers(file["register_cap"], 32, 255);
    for (const JsonEntry &entry : file["arithmetic"].elements())
      schedule.arithmetic.push_back(readChoice(entry));
    if (JsonEntry mix = file["mix"])
      schedule.mix = MixLowering(mix.choice(kMixNames));
    if (JsonEntry terms = file["fused_mix_terms"])
      schedule.fusedMixTerms = terms.integer(0, 8);
  });
  if (error)
    return error;
  return schedule;
}

static void addIntegers(json::Object &object, StringRef key, const std::vector<unsigned> &numbers) {
  if (!numbers.empty())
    object[key] = json::Array(numbers);
}

json::Object Schedule::toJson() const {
  json::Object object{{"version", kVersion}};
  addIntegers(object, "passes", passes);
  addIntegers(object, "register_bits", registerBits.values);
  addIntegers(object, "threads", threads.values);
  addIntegers(object, "register_cap", registerCap.values);
  json::Array choices;
  for (const ArithmeticChoice &choice : arithmetic) {
    json::Object entry;
    addIntegers(entry, "limbs", choice.limbs);
    if (choice.width)
      entry["word"] = kWordNames[find(kWordWidths, *choice.width) - kWordWidths.begin()];
    if (choice.constants)
      entry["constants"] = StringRef(nameOf(*choice.constants));
    if (choice.products)
      entry["products"] = StringRef(nameOf(*choice.products));
    choices.push_back(std::move(entry));
  }
  if (!choices.empty())
    object["arithmetic"] = std::move(choices);
  if (mix)
    object["mix"] = kMixNames[unsigned(*mix)];
  if (fusedMixTerms)
    object["fused_mix_terms"] = *fusedMixTerms;
  return object;
}

} // namespace ringsmith
