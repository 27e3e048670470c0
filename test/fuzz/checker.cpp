// Checks the input for constant time, as PTX and as a listing of SASS.
#include "compiler/ConstantTime/Check.h"

using namespace ringsmith::check;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef text(reinterpret_cast<const char *>(data), size);
  for (auto check : {checkPtx, checkSass})
    if (auto leak = llvm::expectedToOptional(check(text)); leak && *leak)
      (void)(*leak)->message();
  return 0;
}
