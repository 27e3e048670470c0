// Runs nvdisasm, which reads and writes only files.
#include "compiler/ConstantTime/Check.h"
#include "compiler/System/MemoryFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace ringsmith::check {

Verdict checkCubin(StringRef cubin, StringRef nvdisasm) {
  MemoryFile input, listing, messages;
  if (Error error =
          joinErrors(input.create(cubin), joinErrors(listing.create(), messages.create())))
    return error;

  ErrorOr<std::string> program = sys::findProgramByName(nvdisasm);
  if (!program || !sys::fs::can_execute(*program))
    return createStringError("cannot run nvdisasm at " + nvdisasm);
  std::string failure;
  int status = sys::ExecuteAndWait(
      *program, {nvdisasm, "-c", input.getPath()}, std::nullopt,
      {StringRef(), StringRef(listing.getPath()), StringRef(messages.getPath())},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &failure);
  if (status == 0)
    return checkSass(listing.read());
  if (failure.empty())
    failure = StringRef(messages.read()).split('\n').first.str();
  return createStringError("nvdisasm cannot read the cubin: " + failure);
}

} // namespace ringsmith::check
