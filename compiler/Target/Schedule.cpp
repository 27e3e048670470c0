#include "compiler/Target/Schedule.h"
#include "compiler/Target/Device.h"

using namespace llvm;

namespace ringsmith {
namespace {

using modarith::Reduction;

// How each kind of value is read and written.

struct Number {
  unsigned min, max;
  bool isPowerOfTwo = false;

  unsigned read(const JsonEntry &entry) const {
    unsigned number = entry.integer(min, max);
    if (isPowerOfTwo && !isPowerOf2_32(number))
      entry.complain("must be a power of two, not " + Twine(number));
    return number;
  }
  static json::Value write(unsigned number) { return number; }
  json::Object describe() const {
    return json::Object{{"min", min}, {"max", max}, {"powers_of_two", isPowerOfTwo}};
  }
};

template <typename T>
struct Name {
  SmallVector<StringRef> names;
  unsigned first = 0;

  T read(const JsonEntry &entry) const { return T(first + entry.choice(names)); }
  json::Value write(T value) const { return names[unsigned(value) - first]; }
  json::Object describe() const { return json::Object{{"names", json::Array(names)}}; }
};

Name<Reduction> reductionsFrom(Reduction first) {
  Name<Reduction> kind{{}, unsigned(first)};
  for (auto i = unsigned(first); i <= unsigned(Reduction::Fma); ++i)
    kind.names.push_back(nameOf(Reduction(i)));
  return kind;
}

struct Text {
  static std::string read(const JsonEntry &entry) { return entry.text(); }
  static json::Value write(const std::string &text) { return text; }
};

struct Word {
  static constexpr std::array<StringRef, 4> kNames = {"u32", "f64", "u52", "u64"};
  static constexpr std::array<unsigned, 4> kWidths = {32, 53, modarith::kIfmaWidth, 64};

  static unsigned read(const JsonEntry &entry) { return kWidths[entry.choice(kNames)]; }
  static json::Value write(unsigned width) {
    return kNames[find(kWidths, width) - kWidths.begin()];
  }
};

struct Reader {
  const JsonEntry &object;
  SmallVector<StringRef> keys;

  template <typename T, typename Kind>
  void operator()(StringRef key, std::optional<T> &field, const Kind &kind) {
    if (JsonEntry entry = object[keys.emplace_back(key)])
      field = kind.read(entry);
  }

  template <typename T, typename Kind>
  void operator()(StringRef key, std::vector<T> &field, const Kind &kind) {
    for (const JsonEntry &element : object[keys.emplace_back(key)].elements())
      field.push_back(kind.read(element));
  }

  template <typename T, typename Kind>
  void operator()(StringRef key, Choices<T> &field, const Kind &kind) {
    (*this)(key, field.values, kind);
  }
};

struct Writer {
  json::Object object;

  template <typename T, typename Kind>
  void operator()(StringRef key, const std::optional<T> &field, const Kind &kind) {
    if (field)
      object[key] = kind.write(*field);
  }

  template <typename T, typename Kind>
  void operator()(StringRef key, const std::vector<T> &field, const Kind &kind) {
    if (!field.empty())
      object[key] = json::Array(map_range(field, [&](const T &each) { return kind.write(each); }));
  }

  template <typename T, typename Kind>
  void operator()(StringRef key, const Choices<T> &field, const Kind &kind) {
    if (field.values.size() == 1)
      object[key] = kind.write(field.values.front());
    else
      (*this)(key, field.values, kind);
  }
};

// The entries. Each list serves both the reader and the writer.

Name<MixLowering> mixLowerings() { return {{"words", "bytes"}}; }

void visitPerPass(auto &schedule, auto &&entry) {
  entry("register_bits", schedule.registerBits, Number{1, Schedule::kMaxRegisterBits});
  entry("threads", schedule.threads,
        Number{32, 1U << Schedule::kMaxThreadBits, /*isPowerOfTwo=*/true});
  entry("register_cap", schedule.registerCap, Number{32, 255});
  entry("cluster", schedule.cluster, Number{1, 8, /*isPowerOfTwo=*/true});
  entry("repeat", schedule.repeat, Number{1, 64});
  entry("exchange", schedule.exchange, Name<ExchangePath>{{"shared", "shuffle"}});
  entry("twiddle_path", schedule.twiddlePath,
        Name<TwiddlePath>{{"direct", "shared", "shuffle", "generated", "registers"}});
  entry("loads", schedule.loads, Name<LoadPath>{{"direct", "async"}});
}

template <typename Choice>
struct Record {
  static Choice read(const JsonEntry &entry) {
    Choice choice;
    Reader reader{entry, {}};
    visit(choice, reader);
    entry.allow(reader.keys);
    return choice;
  }

  static json::Value write(Choice choice) {
    Writer writer;
    visit(choice, writer);
    return std::move(writer.object);
  }

  static json::Object describe() { return {}; }

  static void visit(ArithmeticChoice &choice, auto &entry) {
    entry("limbs", choice.limbs, Number{0, UINT16_MAX});
    entry("word", choice.width, Word());
    entry("constants", choice.constants, reductionsFrom(Reduction::Shoup));
    entry("products", choice.products, reductionsFrom(Reduction::Montgomery));
  }

  static void visit(KernelChoice &choice, auto &entry) {
    entry("name", choice.name, Text());
    visitPerPass(choice, entry);
    entry("mix", choice.mix, mixLowerings());
  }
};

void visitAll(auto &schedule, auto &entry) {
  entry("product", schedule.product, Name<Product>{{"primes", "goldilocks", "karatsuba"}});
  entry("prime_bits", schedule.primeBits, Number{28, 62});
  entry("karatsuba_depth", schedule.karatsubaDepth, Number{0, 10});
  entry("passes", schedule.passes, Number{1, 17});
  entry("cuts", schedule.cuts, Name<Cut>{{"forward", "inverse"}});
  visitPerPass(schedule, entry);
  entry("twiddles", schedule.twiddles, Name<TwiddleTables>{{"full", "compact"}});
  entry("hadamard", schedule.hadamard, Name<Hadamard>{{"plain", "karatsuba"}});
  entry("arithmetic", schedule.arithmetic, Record<ArithmeticChoice>());
  entry("kernels", schedule.kernels, Record<KernelChoice>());
  entry("mix", schedule.mix, mixLowerings());
  entry("fused_mix_terms", schedule.fusedMixTerms, Number{0, 8});
}

/// The keys whose values beyond the first need a GPU of some compute capability.
constexpr std::array<std::pair<StringRef, unsigned>, 5> kGpuKeys = {{
    {"mix", Device::kFirstWithByteTensorCores},
    {"cluster", Device::kFirstWithClusters},
    {"exchange", Device::kOldestGpu},
    {"twiddle_path", Device::kOldestGpu},
    {"loads", Device::kFirstWithAsyncCopies},
}};

} // namespace

Error Schedule::checkAgainst(unsigned architecture) const {
  auto isUnusual = [&]<typename T>(const Choices<T> &all, std::optional<T> KernelChoice::*own,
                                   T usual) {
    return any_of(all.values, [&](T each) { return each != usual; }) ||
           any_of(kernels, [&](auto &kernel) { return (kernel.*own).value_or(usual) != usual; });
  };
  std::array<bool, kGpuKeys.size()> asksForGpu = {
      isUnusual(mix, &KernelChoice::mix, {}), isUnusual(cluster, &KernelChoice::cluster, 1U),
      isUnusual(exchange, &KernelChoice::exchange, {}),
      isUnusual(twiddlePath, &KernelChoice::twiddlePath, {}),
      isUnusual(loads, &KernelChoice::loads, {})};
  for (auto [asks, entry] : zip(asksForGpu, kGpuKeys)) {
    auto [key, oldest] = entry;
    if (!asks || architecture >= oldest)
      continue;
    std::string since =
        oldest == Device::kOldestGpu ? "" : " from sm_" + std::to_string(oldest) + " on";
    return make_error<ScheduleError>(
        Complaint{"the schedule's \"" + key.str() + "\" needs a GPU" + since, {key.str()}});
  }
  return Error::success();
}

json::Object Schedule::describeKeys() {
  json::Object keys;
  Schedule any;
  auto add = [&](StringRef key, const auto &, const auto &kind) { keys[key] = kind.describe(); };
  visitAll(any, add);
  visitPerPass(any, [&](StringRef key, const auto &, const auto &) {
    (*keys.getObject(key))["per_pass"] = true;
  });
  for (auto [key, oldest] : kGpuKeys)
    (*keys.getObject(key))["oldest_gpu"] = oldest;
  return keys;
}

Expected<Schedule> Schedule::read(StringRef path) {
  Schedule schedule;
  auto complaint = JsonEntry::readFile("schedule", path, [&](const JsonEntry &file) {
    if (JsonEntry version = file["version"]; version && version.integer(1, UINT_MAX) > kVersion)
      version.complain("is that of a later Ringsmith; this one reads version " + Twine(kVersion));
    if (JsonEntry program = file["program"])
      schedule.program = program.text();
    Reader reader{file, {"version", "compiler", "program"}};
    visitAll(schedule, reader);
    file.allow(reader.keys);
  });
  if (complaint)
    return make_error<ScheduleError>(*complaint);
  return schedule;
}

json::Object Schedule::toJson() const {
  Writer writer{json::Object{{"version", kVersion}}};
  visitAll(*this, writer);
  return std::move(writer.object);
}

KernelChoice Schedule::choiceFor(StringRef kernel, std::optional<unsigned> pass,
                                 std::optional<unsigned> mixNumber) const {
  auto own = find_if(kernels, [&](const KernelChoice &each) { return each.name == kernel; });
  KernelChoice choice = own == kernels.end() ? KernelChoice() : *own;
  auto inherit = [](auto &field, const auto &all, std::optional<unsigned> index) {
    field = field ? field : all.at(index);
  };
  inherit(choice.registerCap, registerCap, pass);
  inherit(choice.mix, mix, mixNumber);
  if (!pass) {
    choice.cluster = choice.repeat = std::nullopt;
    return choice;
  }
  inherit(choice.registerBits, registerBits, pass);
  inherit(choice.threads, threads, pass);
  inherit(choice.cluster, cluster, pass);
  inherit(choice.repeat, repeat, pass);
  inherit(choice.exchange, exchange, pass);
  inherit(choice.twiddlePath, twiddlePath, pass);
  inherit(choice.loads, loads, pass);
  return choice;
}

bool Schedule::hasPerPassEntries() const {
  bool any = false;
  visitPerPass(*this,
               [&](StringRef, const auto &field, const auto &) { any |= !field.values.empty(); });
  return any;
}

std::optional<StringRef> Schedule::findMismatch(size_t passCount) const {
  std::optional<StringRef> name;
  visitPerPass(*this, [&](StringRef key, const auto &field, const auto &) {
    if (field.values.size() > 1 && field.values.size() != passCount)
      name = key;
  });
  return name;
}

} // namespace ringsmith
