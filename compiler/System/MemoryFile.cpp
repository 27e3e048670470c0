#include "compiler/System/MemoryFile.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace ringsmith {

MemoryFile::~MemoryFile() {
  if (descriptor >= 0)
    close(descriptor);
}

Error MemoryFile::create(StringRef contents) {
  descriptor = memfd_create("ringsmith", 0);
  std::error_code code = descriptor < 0 ? errnoAsErrorCode() : std::error_code();
  if (!code) {
    path = "/proc/self/fd/" + std::to_string(descriptor);
    raw_fd_ostream stream(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
    stream << contents;
    code = stream.error();
    stream.clear_error();
  }
  return code ? createStringError("cannot make a file in memory: " + code.message())
              : Error::success();
}

std::string MemoryFile::read() const {
  auto buffer = MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

} // namespace ringsmith
