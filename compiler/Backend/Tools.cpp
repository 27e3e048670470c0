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
  scope_exit remove([&] { (void)sys::fs::remove_directories(folder); });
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

Expected<std::string> assemblePtx(StringRef ptx, StringRef target, StringRef ptxas) {
  return transform(ptx, [&](const std::string &from, const std::string &to) -> Error {
    std::string logPath = to + ".log";
    if (sys::ExecuteAndWait(ptxas, {ptxas, "-arch", target, from, "-o", to}, std::nullopt,
                            {StringRef(), StringRef(logPath), StringRef(logPath)}) == 0)
      return Error::success();
    std::string log = expectedToOptional(readFile(logPath)).value_or("");
    return createStringError(ptxas + " failed: " + StringRef(log).split('\n').first);
  });
}

} // namespace ringsmith
