#include "compiler/Backend/Tools.h"
#include "compiler/System/MemoryFile.h"

#include "lld/Common/Driver.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace ringsmith {

Expected<std::string> linkSharedObject(StringRef object) {
  MemoryFile input, output;
  if (Error error = joinErrors(input.create(object), output.create()))
    return error;
  std::string log;
  raw_string_ostream stream(log);
  // Given a path, lld would write beside it and rename. So it writes to a borrowed standard output.
  int standardOutput = dup(STDOUT_FILENO);
  dup2(output.getDescriptor(), STDOUT_FILENO);
  lld::Result result = lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--strip-all",
                                     "--threads=1", input.getPath().c_str(), "-o", "-"},
                                    stream, stream, {{lld::Gnu, &lld::elf::link}});
  dup2(standardOutput, STDOUT_FILENO);
  close(standardOutput);
  if (result.retCode != 0)
    return createStringError("linking failed: " + StringRef(log).split('\n').first);
  return output.read();
}

/// The log says "Compiling entry function 'NAME'", and later "Used N registers".
static StringMap<unsigned> registersIn(StringRef log) {
  StringMap<unsigned> registers;
  while (!(log = log.split("entry function '").second).empty())
    (void)log.split("Used ").second.consumeInteger(10, registers[log.split('\'').first]);
  return registers;
}

Expected<Cubin> assemblePtx(StringRef ptx, StringRef target, StringRef ptxas) {
  MemoryFile input, output, log;
  if (Error error = joinErrors(input.create(ptx), joinErrors(output.create(), log.create())))
    return error;
  StringRef logPath = log.getPath();
  int status = sys::ExecuteAndWait(
      ptxas, {ptxas, "-v", "-arch", target, input.getPath(), "-o", output.getPath()}, std::nullopt,
      {StringRef(), logPath, logPath});
  if (status != 0)
    return createStringError(ptxas + " failed: " + StringRef(log.read()).split('\n').first);
  return Cubin{output.read(), registersIn(log.read())};
}

} // namespace ringsmith
