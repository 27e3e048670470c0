// Everything besides the program that decides what is compiled.
#ifndef RINGSMITH_COMPILER_SETTINGS_SETTINGS_H
#define RINGSMITH_COMPILER_SETTINGS_SETTINGS_H

#include "compiler/Settings/Device.h"
#include "compiler/Settings/Schedule.h"
#include "compiler/Settings/Target.h"

namespace ringsmith {

struct Settings {
  Target target;
  Device device;
  Schedule schedule;
  /// The size of a residue in the operands and the workspace.
  unsigned storageBytes = 8;
  /// Whether the code asserts every bound as it runs.
  bool checked = false;

  /// The lanes of a CPU's vector: one for each stored word. Elsewhere there is one.
  unsigned vectorLanes() const { return std::max(device.vectorBytes / storageBytes, 1U); }
  unsigned fusedMixTerms() const { return schedule.fusedMixTerms.value_or(device.isGpu() ? 4 : 2); }

  /// From --target, --device, --schedule, --twiddles, --storage and --checked.
  static llvm::Expected<Settings> fromCommandLine();
};

} // namespace ringsmith

#endif
