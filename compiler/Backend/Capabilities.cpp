#include "compiler/Backend/Capabilities.h"
#include "dialects/Support/NumberTheory.h"
#include "dialects/Wide/Wide.h"

namespace json = llvm::json;

namespace ringsmith {

using modarith::Reduction;

static json::Object describeLimits() {
  return json::Object{
      {"min_degree", poly::RingAttr::kMinDegree},
      {"max_degree", poly::RingAttr::kMaxDegree},
      {"max_limbs", poly::RingAttr::kMaxLimbs},
      {"max_joined_limbs", poly::RingAttr::kMaxJoinedLimbs},
      {"max_modulus_bits", kMaxModulusBits},
      {"max_rank", poly::PolyType::kMaxRank},
      {"max_residues", poly::PolyType::kMaxResidues},
      {"max_integer_bits", wide::IntType::kMaxBits},
      {"max_integer_words", wide::IntType::kMaxWords},
      {"max_integer_rank", RS_FORMAT_MAX_RANK - 1},
  };
}

/// For each word, the widest modulus that each of its reductions holds.
static json::Object describeWords() {
  json::Object words{
      {"f64",
       json::Object{{"fma", modarith::Arithmetic{.width = 53}.maxModulusBits(Reduction::Fma)}}}};
  for (unsigned width : {32U, modarith::kIfmaWidth, 64U}) {
    modarith::Arithmetic rules{.width = width};
    json::Object reductions;
    for (auto each = 0U; each <= unsigned(Reduction::Barrett128); ++each)
      // No width says which moduli split constants hold.
      if (Reduction(each) != Reduction::Split &&
          (width == 64 || Reduction(each) != Reduction::Shoup3))
        reductions[llvm::StringRef(nameOf(Reduction(each)))] =
            rules.maxModulusBits(Reduction(each));
    words[llvm::StringRef(rules.wordName())] = std::move(reductions);
  }
  return words;
}

static json::Value describeDevice(const Device &device) {
  return json::Object{{"name", device.name},
                      {"architecture", device.architecture},
                      {"multiprocessors", device.multiprocessors},
                      {"shared_bytes", device.sharedBytes},
                      {"costs", json::Object{{"add", device.costs.add},
                                             {"multiply_wide", device.costs.multiplyWide},
                                             {"fma64", device.costs.fma64}}}};
}

json::Object describeCapabilities() {
  return json::Object{
      {"limits", describeLimits()},
      {"gpu_architectures", json::Array(Target::gpuArchitectures())},
      {"devices", json::Array(llvm::map_to_vector<0>(Device::builtIn(), describeDevice))},
      {"words", describeWords()},
      {"schedule_version", Schedule::kVersion},
      {"schedule", Schedule::describeKeys()},
  };
}

json::Object describeSettings(const Settings &settings) {
  return json::Object{{"device", describeDevice(settings.device)},
                      {"cheap_prime_bits", settings.cheapPrimeBits()}};
}

} // namespace ringsmith
