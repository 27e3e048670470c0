#include "compiler/Target/Settings.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

static cl::opt<std::string> targetName("target", cl::desc("What to emit"), cl::init("sm_90"));
static cl::opt<std::string> deviceName("device", cl::desc("A GPU's name or description file"));
static cl::opt<std::string> schedulePath("schedule", cl::desc("A schedule file"));
static cl::opt<std::string> storage("storage", cl::desc("u64 or u32"), cl::init("u64"));
static cl::opt<std::string> twiddles("twiddles", cl::desc("full or compact"));
static cl::opt<bool> checkBounds("checked", cl::desc("Assert every bound at run time"));

namespace ringsmith {

static Expected<Device> chooseDevice(const Target &target, unsigned storageBytes) {
  if (target.backend == RS_BACKEND_CPU) {
    if (!deviceName.empty())
      return createStringError("a device is for a GPU target or the emulator, not for " +
                               target.name);
    return Device::cpu(target.architecture, storageBytes);
  }
  if (deviceName.empty())
    return target.isCuda() ? Device::typical(target.architecture) : Device::named("h100");

  Expected<Device> device = Device::named(deviceName);
  if (!device || !target.isCuda())
    return device;
  if (device->architecture < target.architecture)
    return createStringError("the device " + device->name + " is sm_" +
                             Twine(device->architecture) + " and cannot run " + target.name);
  // The code may use only what the target has.
  device->architecture = target.architecture;
  return device;
}

SmallVector<StringRef> Settings::wordNames() const {
  SmallVector<StringRef> names = {"u32"};
  if (target.hasFma())
    names.push_back("f64");
  // Any CPU can imitate the products of 52 bits, slowly.
  if (!device.isGpu())
    names.push_back("u52");
  names.push_back("u64");
  return names;
}

bool Settings::canStage(ArrayRef<int32_t> passes, unsigned sources, unsigned bits) const {
  bool wantsWords = schedule.mix.at(std::nullopt) == MixLowering::Words;
  // A thread holds a whole column. Beyond 128 bytes, the column and its sums spill from registers.
  int mostBits = bits <= 32 ? 5 : 4;
  if (!device.hasByteTensorCores() || wantsWords || passes.size() < 2 ||
      passes.front() > mostBits || sum_of(passes.drop_front()) < kStagedColumnBits)
    return false;
  // A block may have only four warps, so at least two blocks must fit a multiprocessor.
  uint64_t bytes = uint64_t(sources) * (bits <= 32 ? 4 : 8) << (passes.front() + kStagedColumnBits);
  return bytes <= device.sharedBytes * 2 / 5;
}

unsigned Settings::cheapPrimeBits() const {
  if (storageBytes == 4 || (device.isGpu() && !device.hasFastF64()))
    return 30;
  return target.hasFma() ? 50 : 60;
}

Expected<Settings> Settings::fromCommandLine() {
  Settings settings;
  if (Error error = Target::named(targetName).moveInto(settings.target))
    return error;
  if (storage != "u32" && storage != "u64")
    return createStringError("the storage is u32 or u64, not " + storage);
  settings.storageBytes = storage == "u32" ? 4 : 8;
  if (Error error = chooseDevice(settings.target, settings.storageBytes).moveInto(settings.device))
    return error;
  if (!schedulePath.empty())
    if (Error error = Schedule::read(schedulePath).moveInto(settings.schedule))
      return error;
  if (Error error = settings.schedule.checkAgainst(settings.device.architecture))
    return error;
  if (twiddles == "full" || twiddles == "compact")
    settings.schedule.twiddles = twiddles == "full" ? TwiddleTables::Full : TwiddleTables::Compact;
  else if (!twiddles.empty())
    return createStringError("the twiddles are full or compact, not " + twiddles);

  if (checkBounds && settings.target.isCuda())
    return createStringError("bounds can be checked on the CPU and the emulator, not on a GPU");
  settings.checked = checkBounds;
  return settings;
}

} // namespace ringsmith
