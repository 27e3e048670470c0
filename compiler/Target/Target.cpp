#include "compiler/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace ringsmith {
namespace {

struct InstructionSet {
  StringRef name, triple, processor, features;
};

/// In the order of the RS_ISA_ constants.
constexpr std::array<InstructionSet, 5> kInstructionSets = {{
    {"x86-64", "x86_64-unknown-linux-gnu", "x86-64", ""},
    {"avx2", "x86_64-unknown-linux-gnu", "x86-64-v3", ""},
    // On some processors a 64-bit product waits for the old value of its destination.
    {"avx512", "x86_64-unknown-linux-gnu", "x86-64-v4", "+false-deps-mullq"},
    {"avx512ifma", "x86_64-unknown-linux-gnu", "x86-64-v4", "+false-deps-mullq,+avx512ifma"},
    {"neon", "aarch64-unknown-linux-gnu", "generic", "+neon"},
}};

/// Each compute capability with the oldest PTX that has it, so that old drivers load the code.
constexpr std::array<std::pair<unsigned, unsigned>, 13> kPtxVersions = {{{70, 63},
                                                                         {72, 63},
                                                                         {75, 63},
                                                                         {80, 70},
                                                                         {86, 71},
                                                                         {87, 74},
                                                                         {89, 78},
                                                                         {90, 78},
                                                                         {100, 86},
                                                                         {103, 88},
                                                                         {110, 90},
                                                                         {120, 87},
                                                                         {121, 88}}};

unsigned hostInstructionSet() {
  if (Triple(sys::getProcessTriple()).isAArch64())
    return RS_ISA_NEON;
  StringMap<bool> features = sys::getHostCPUFeatures();
  auto has = [&](ArrayRef<StringRef> names) {
    return all_of(names, [&](StringRef name) { return features.lookup(name); });
  };
  if (!has({"avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}))
    return RS_ISA_X86_64;
  if (!has({"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}))
    return RS_ISA_AVX2;
  return has({"avx512ifma"}) ? RS_ISA_AVX512IFMA : RS_ISA_AVX512;
}

Target hostTarget(StringRef name, unsigned backend, unsigned isa) {
  const InstructionSet &set = kInstructionSets[isa];
  return {name.str(), backend, isa, 0, set.triple.str(), set.processor.str(), set.features.str()};
}

} // namespace

SmallVector<unsigned> Target::gpuArchitectures() {
  return to_vector(make_first_range(kPtxVersions));
}

Expected<Target> Target::named(StringRef name) {
  if (name == "cpu" || name == "emulator")
    return hostTarget(name, name == "cpu" ? RS_BACKEND_CPU : RS_BACKEND_EMULATOR,
                      hostInstructionSet());

  std::vector<std::string> names = {"cpu", "emulator"};
  for (auto [isa, set] : enumerate(kInstructionSets)) {
    if (name == names.emplace_back(set.name))
      return hostTarget(name, RS_BACKEND_CPU, isa);
  }
  for (unsigned architecture : gpuArchitectures())
    names.push_back("sm_" + utostr(architecture));
  // A GPU runs the code of the earlier ones of its generation.
  unsigned wanted = 0;
  if (StringRef digits = name; digits.consume_front("sm_") && !digits.getAsInteger(10, wanted))
    for (auto [architecture, ptx] : reverse(kPtxVersions))
      if (architecture <= wanted && architecture / 10 == wanted / 10) {
        std::string chip = "sm_" + utostr(architecture);
        return Target{chip, RS_BACKEND_CUDA,     architecture, ptx, "nvptx64-nvidia-cuda",
                      chip, "+ptx" + utostr(ptx)};
      }
  return createStringError("the target " + name + " is not one of " + join(names, ", "));
}

} // namespace ringsmith
