// ringsmith-check FILE [--nvdisasm=PATH]
//
// Checks that a bundle, or a file of PTX, runs in constant time.
#include "compiler/ConstantTime/Check.h"
#include "runtime/core/bundle.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace ringsmith::check;

namespace {

enum ExitStatus : uint8_t { Passed = 0, Leaks = 1, Failed = 2 };

class Command {
public:
  Command(StringRef path, StringRef nvdisasm) : path(path), nvdisasm(nvdisasm) {}
  ExitStatus run();

private:
  ExitStatus checkBundle(StringRef bytes);
  ExitStatus checkGpuBundle(const rs_bundle &bundle);
  /// Prints a leak or an error in the named code, and nothing otherwise.
  ExitStatus report(Verdict verdict, StringRef code);
  ExitStatus conclude(Verdict verdict, StringRef code, StringRef remark = "");
  ExitStatus fail(const Twine &message);

  StringRef path;
  StringRef nvdisasm;
};

ExitStatus Command::fail(const Twine &message) {
  errs() << "error: " << path << ": " << message << "\n";
  return Failed;
}

ExitStatus Command::report(Verdict verdict, StringRef code) {
  if (!verdict)
    return fail(toString(verdict.takeError()));
  if (!*verdict)
    return Passed;
  errs() << path << ": the " << code << " may leak: " << (*verdict)->message() << "\n";
  return Leaks;
}

ExitStatus Command::conclude(Verdict verdict, StringRef code, StringRef remark) {
  ExitStatus status = report(std::move(verdict), code);
  if (status == Passed)
    outs() << path << ": no branch, address or division in the " << code << " depends on a secret"
           << remark << "\n";
  return status;
}

ExitStatus Command::checkGpuBundle(const rs_bundle &bundle) {
  StringRef ptx(bundle.code, bundle.code_bytes), cubin(bundle.cubin, bundle.cubin_bytes);
  if (cubin.empty())
    return conclude(checkPtx(ptx), "PTX", " (no SASS was checked: the bundle has no cubin)");
  if (nvdisasm.empty())
    return conclude(checkPtx(ptx), "PTX", " (its SASS was not checked: that needs nvdisasm)");
  if (ExitStatus status = report(checkPtx(ptx), "PTX"))
    return status;
  Verdict verdict = checkCubin(cubin, nvdisasm);
  StringRef code = verdict && *verdict ? "SASS" : "PTX or the SASS";
  return conclude(std::move(verdict), code);
}

ExitStatus Command::checkBundle(StringRef bytes) {
  rs_bundle *opened = nullptr;
  if (rs_bundle_open_memory(bytes.data(), bytes.size(), &opened) != RS_OK)
    return fail(rs_error_message());
  std::unique_ptr<rs_bundle, decltype(&rs_bundle_destroy)> bundle(opened, rs_bundle_destroy);

  if (bundle->target->backend == RS_BACKEND_CUDA)
    return checkGpuBundle(*bundle);
  if (bundle->target->backend == RS_BACKEND_EMULATOR)
    return fail("there is nothing to check: the emulator reports every access to a debugging hook, "
                "and is not for secret data. Check a bundle for a GPU or the CPU instead");
  return conclude(checkSharedObject({bundle->code, bundle->code_bytes}),
                  bundle->target->architecture == RS_ISA_NEON ? "AArch64 code" : "x86-64 code");
}

ExitStatus Command::run() {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return fail(file.getError().message());
  StringRef bytes = (*file)->getBuffer();
  if (bytes.empty())
    return fail("the file is empty");
  // The rest of the magic number detects changed line ends, which the runtime reports better.
  if (bytes.starts_with(StringRef(RS_FORMAT_MAGIC, 4)))
    return checkBundle(bytes);
  return conclude(checkPtx(bytes), "PTX");
}

} // namespace

int main(int argc, char **argv) {
  constexpr StringLiteral kUsage = "usage: ringsmith-check BUNDLE|FILE.ptx [--nvdisasm=PATH]\n";
  StringRef nvdisasm;
  SmallVector<StringRef> paths;
  bool hasUnknownOption = false, optionsEnded = false;
  for (StringRef argument : ArrayRef(argv + 1, argv + argc)) {
    if (optionsEnded || !argument.starts_with("--")) {
      paths.push_back(argument);
    } else if (argument == "--help") {
      outs() << kUsage;
      return Passed;
    } else if (argument.consume_front("--nvdisasm=")) {
      nvdisasm = argument;
    } else {
      (argument == "--" ? optionsEnded : hasUnknownOption) = true;
    }
  }
  if (paths.size() != 1 || hasUnknownOption) {
    errs() << kUsage;
    return Failed;
  }
  return Command(paths.front(), nvdisasm).run();
}
