#include "compiler/Target/Device.h"
#include "compiler/Target/Json.h"
#include "runtime/include/ringsmith_format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace ringsmith {

/// In order of compute capability, with the makers' figures; the H100's rates are measured. The
/// costs are the H100's, except that f64 runs at 1/32 of the integer rate outside data centres.
/// Additions run beside the multiplier, and cost little more than their issue slots.
constexpr Costs kFast = {.nativeBits = 32, .add = 0.2, .multiplyWide = 2.25, .fma64 = 1};
constexpr Costs kSlow = {.nativeBits = 32, .add = 0.2, .multiplyWide = 2.25, .fma64 = 32};

std::vector<Device> Device::builtIn() {
  constexpr unsigned kKiB = 1024;
  return {
      {"v100", 70, 80, 96 * kKiB, kFast, 1530, 900, 6},
      {"xavier", 72, 8, 96 * kKiB, kSlow, 1377, 137, 1},
      {"t4", 75, 40, 64 * kKiB, kSlow, 1590, 320, 4},
      {"a100", 80, 108, 163 * kKiB, kFast, 1410, 2039, 40},
      {"rtx3090", 86, 82, 99 * kKiB, kSlow, 1695, 936, 6},
      {"orin", 87, 16, 163 * kKiB, kSlow, 1300, 205, 4},
      {"rtx4090", 89, 128, 99 * kKiB, kSlow, 2520, 1008, 72},
      {"h100", 90, 132, 227 * kKiB, kFast, 1980, 2990, 50},
      {"b200", 100, 148, 227 * kKiB, kFast, 1965, 7700, 126},
      {"rtx5090", 120, 170, 99 * kKiB, kSlow, 2410, 1792, 96},
  };
}

Device Device::cpu(unsigned instructionSet, unsigned storageBytes) {
  // Exchanges may use as much memory as they like.
  Device device{
      "cpu", 0, 1, UINT_MAX, {.nativeBits = 64, .add = 0.3, .multiplyWide = 1, .fma64 = 1}};
  if (instructionSet == RS_ISA_X86_64)
    return device;
  device.vectorBytes = instructionSet == RS_ISA_NEON ? 16 : instructionSet == RS_ISA_AVX2 ? 32 : 64;
  device.hasIfma = instructionSet == RS_ISA_AVX512IFMA && storageBytes == 8;
  // A vector has a lane for each stored word, so doubles take two vectors if those are 32 bits.
  // They cost a quarter more than an addition, for the conversions at each end.
  device.costs = {.nativeBits = 32,
                  .add = 0.5,
                  .multiplyWide = 1.5,
                  .fma64 = 5.0 / storageBytes,
                  .inVectors = true,
                  .hasDoubleProduct = device.vectorBytes == 64};
  return device;
}

Device Device::typical(unsigned architecture) {
  std::vector<Device> devices = builtIn();
  Device result = *min_element(devices, [&](const Device &a, const Device &b) {
    return AbsoluteDifference(a.architecture, architecture) <
           AbsoluteDifference(b.architecture, architecture);
  });
  // Code that expects fast f64 is many times slower without it, and the reverse costs far less.
  if (result.architecture != architecture)
    result.costs = kSlow;
  result.architecture = architecture;
  return result;
}

Expected<Device> Device::named(StringRef nameOrPath) {
  std::vector<std::string> names;
  for (Device &device : builtIn()) {
    if (nameOrPath.equals_insensitive(device.name))
      return device;
    names.push_back(device.name);
  }
  if (!sys::fs::exists(nameOrPath))
    return createStringError("the device " + nameOrPath + " is neither a file nor one of " +
                             join(names, ", "));

  Device device;
  auto complaint =
      JsonEntry::readFile("device description", nameOrPath, [&](const JsonEntry &file) {
        file.allow({"version", "name", "architecture", "multiprocessors", "shared_bytes",
                    "megahertz", "gigabytes_per_second", "costs"});
        file["version"].integer(1, 1);
        device = typical(file["architecture"].integer(kOldestGpu, 999));
        device.name = file["name"].text();
        if (JsonEntry entry = file["multiprocessors"])
          device.multiprocessors = entry.integer(1, 4096);
        if (JsonEntry entry = file["shared_bytes"])
          device.sharedBytes = entry.integer(48 << 10, 1 << 20);
        if (JsonEntry entry = file["megahertz"])
          device.megahertz = entry.integer(1, 100'000);
        if (JsonEntry entry = file["gigabytes_per_second"])
          device.gigabytesPerSecond = entry.integer(1, 1'000'000);
        if (JsonEntry costs = file["costs"]) {
          costs.allow({"add", "multiply_wide", "fma64"});
          if (JsonEntry entry = costs["add"])
            device.costs.add = entry.positive();
          if (JsonEntry entry = costs["multiply_wide"])
            device.costs.multiplyWide = entry.positive();
          if (JsonEntry entry = costs["fma64"])
            device.costs.fma64 = entry.positive();
        }
      });
  if (complaint)
    return createStringError(complaint->message);
  return device;
}

} // namespace ringsmith
