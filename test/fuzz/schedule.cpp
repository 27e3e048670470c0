// Reads the input as a schedule and as a device's description.
#include "compiler/Target/Schedule.h"
#include "compiler/Target/Device.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace ringsmith;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const int file = memfd_create("schedule", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != ssize_t(size))
    abort();
  std::string path = "/proc/self/fd/" + std::to_string(file);
  if (std::optional<Schedule> schedule = llvm::expectedToOptional(Schedule::read(path))) {
    (void)schedule->findMismatch(2);
    llvm::nulls() << llvm::json::Value(schedule->toJson());
  }
  llvm::consumeError(Device::named(path).takeError());
  return 0;
}
