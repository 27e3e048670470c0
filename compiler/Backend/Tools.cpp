#include "compiler/Backend/Tools.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace ringsmith {

static Expected<std::string> readFile(const std::string &path) {
  auto buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

/// Runs a tool on a temporary file, and returns the file that it writes.
static Expected<std::string>
transform(StringRef input, function_ref<Error(const std::string &, const std::string &)> tool) {
  SmallString<128> folder;
  if (std::error_code code = sys::fs::createUniqueDirectory("ringsmith", folder))
    return createStringError("cannot make a temporary folder: " + code.message());
  scope_exit remove([&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string from = (folder + "/input").str();
  std::string to = (folder + "/output").str();
  if (Error error = writeToOutput(from, [&](raw_ostream &stream) {
        stream << input;
        return Error::success();
      }))
    return error;
  if (Error error = tool(from, to))
    return error;
  return readFile(to);
}

Expected<std::string> linkSharedObject(StringRef object) {
  return transform(object, [](const std::string &from, const std::string &to) -> Error {
    std::string log;
    raw_string_ostream stream(log);
    lld::Result result = lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--strip-all",
                                       "--threads=1", from.c_str(), "-o", to.c_str()},
                                      stream, stream, {{lld::Gnu, &lld::elf::link}});
    if (result.retCode != 0)
      return createStringError("linking failed: " + StringRef(log).split('\n').first);
    return Error::success();
  });
}

/// The log says "Compiling entry function 'NAME'", and later "Used N registers".
static StringMap<unsigned> registersIn(StringRef log) {
  StringMap<unsigned> registers;
  while (!(log = log.split("entry function '").second).empty())
    (void)log.split("Used ").second.consumeInteger(10, registers[log.split('\'').first]);
  return registers;
}

Expected<Cubin> assemblePtx(StringRef ptx, StringRef target, StringRef ptxas) {
  std::string log;
  Expected<std::string> bytes =
      transform(ptx, [&](const std::string &from, const std::string &to) -> Error {
        std::string logPath = to + ".log";
        int status =
            sys::ExecuteAndWait(ptxas, {ptxas, "-v", "-arch", target, from, "-o", to}, std::nullopt,
                                {StringRef(), StringRef(logPath), StringRef(logPath)});
        log = expectedToOptional(readFile(logPath)).value_or("");
        if (status != 0)
          return createStringError(ptxas + " failed: " + StringRef(log).split('\n').first);
        return Error::success();
      });
  if (!bytes)
    return bytes.takeError();
  return Cubin{std::move(*bytes), registersIn(log)};
}

} // namespace ringsmith
