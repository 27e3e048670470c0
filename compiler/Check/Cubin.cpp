// Runs nvdisasm, which reads and writes only files.
#include "compiler/Check/Check.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace ringsmith::check {
namespace {

class TemporaryFile {
public:
  std::error_code create(StringRef suffix, StringRef contents = "") {
    int descriptor;
    if (std::error_code error = sys::fs::createTemporaryFile("ringsmith", suffix, descriptor, path))
      return error;
    remover.setFile(path);
    raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    stream << contents;
    stream.close();
    std::error_code error = stream.error();
    stream.clear_error();
    return error;
  }

  StringRef name() const { return path; }

  std::string read() const {
    auto buffer = MemoryBuffer::getFile(path);
    return buffer ? (*buffer)->getBuffer().str() : "";
  }

private:
  SmallString<128> path;
  FileRemover remover;
};

} // namespace

Verdict checkCubin(StringRef cubin, StringRef nvdisasm) {
  TemporaryFile input, listing, messages;
  for (std::error_code error :
       {input.create("cubin", cubin), listing.create("sass"), messages.create("log")})
    if (error)
      return createStringError("cannot write a temporary file for nvdisasm: " + error.message());

  ErrorOr<std::string> program = sys::findProgramByName(nvdisasm);
  if (!program || !sys::fs::can_execute(*program))
    return createStringError("cannot run nvdisasm at " + nvdisasm);
  std::string failure;
  int status = sys::ExecuteAndWait(*program, {nvdisasm, "-c", input.name()}, std::nullopt,
                                   {StringRef(), listing.name(), messages.name()},
                                   /*SecondsToWait=*/0, /*MemoryLimit=*/0, &failure);
  if (status == 0)
    return checkSass(listing.read());
  if (failure.empty())
    failure = StringRef(messages.read()).split('\n').first.str();
  return createStringError("nvdisasm cannot read the cubin: " + failure);
}

} // namespace ringsmith::check
