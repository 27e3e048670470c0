#include "compiler/Settings/Device.h"
#include "compiler/Settings/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace ringsmith {

/// In order of compute capability. The costs are those of the H100, except that f64 runs at 1/32
/// of the integer rate on all but the data-centre chips.
static std::vector<Device> builtInDevices() {
  constexpr unsigned kKiB = 1024;
  constexpr Costs fastDoubles = {.nativeBits = 32, .add = 0.5, .multiplyWide = 2.5, .fma64 = 1};
  constexpr Costs slowDoubles = {.nativeBits = 32, .add = 0.5, .multiplyWide = 2.5, .fma64 = 32};
  return {
      {"v100", 70, 80, 96 * kKiB, fastDoubles},     {"xavier", 72, 8, 96 * kKiB, slowDoubles},
      {"t4", 75, 40, 64 * kKiB, slowDoubles},       {"a100", 80, 108, 163 * kKiB, fastDoubles},
      {"rtx3090", 86, 82, 99 * kKiB, slowDoubles},  {"orin", 87, 16, 163 * kKiB, slowDoubles},
      {"rtx4090", 89, 128, 99 * kKiB, slowDoubles}, {"h100", 90, 132, 227 * kKiB, fastDoubles},
      {"b200", 100, 148, 227 * kKiB, fastDoubles},  {"rtx5090", 120, 170, 99 * kKiB, slowDoubles},
  };
}

Device Device::cpu() {
  // Scalar code, whose exchanges may use as much memory as they like.
  return {"cpu", 0, 1, UINT_MAX, {.nativeBits = 64, .add = 0.3, .multiplyWide = 1, .fma64 = 1}};
}

Device Device::typical(unsigned architecture) {
  std::vector<Device> devices = builtInDevices();
  auto device = find_if(devices, [&](const Device &d) { return d.architecture >= architecture; });
  Device result = device == devices.end() ? devices.back() : *device;
  result.architecture = architecture;
  return result;
}

Expected<Device> Device::named(StringRef nameOrPath) {
  std::vector<std::string> names;
  for (Device &device : builtInDevices()) {
    if (nameOrPath.equals_insensitive(device.name))
      return device;
    names.push_back(device.name);
  }
  if (!sys::fs::exists(nameOrPath))
    return createStringError("the device " + nameOrPath + " is neither a file nor one of " +
                             join(names, ", "));

  Device device;
  Error error = JsonEntry::readFile("device description", nameOrPath, [&](const JsonEntry &file) {
    file.allow({"version", "name", "architecture", "multiprocessors", "shared_bytes", "costs"});
    file["version"].integer(1, 1);
    device = typical(file["architecture"].integer(70, 999));
    device.name = file["name"].text();
    if (JsonEntry entry = file["multiprocessors"])
      device.multiprocessors = entry.integer(1, 4096);
    if (JsonEntry entry = file["shared_bytes"])
      device.sharedBytes = entry.integer(48 << 10, 1 << 20);
    if (JsonEntry costs = file["costs"]) {
      costs.allow({"add", "multiply_wide", "fma64"});
      device.costs.add = costs["add"].positive();
      device.costs.multiplyWide = costs["multiply_wide"].positive();
      device.costs.fma64 = costs["fma64"].positive();
    }
  });
  if (error)
    return error;
  return device;
}

} // namespace ringsmith
