// Constant-time checks of final code. Everything loaded from an operand is secret, and no branch,
// address or division may depend on a secret.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_CHECK_H
#define RINGSMITH_COMPILER_CONSTANTTIME_CHECK_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace ringsmith::check {

/// An instruction whose timing may depend on a secret, or that the check does not know.
struct Leak {
  std::string function;
  std::string location;
  std::string instruction;
  std::string reason;

  /// One line for the user.
  std::string message() const;
};

/// The first leak, or none. An error means that the code could not be read.
using Verdict = llvm::Expected<std::optional<Leak>>;

Verdict checkPtx(llvm::StringRef ptx);

/// Checks a listing in the form that `nvdisasm -c` prints.
Verdict checkSass(llvm::StringRef listing);

/// Checks the SASS that the program `nvdisasm` prints for a cubin.
Verdict checkCubin(llvm::StringRef cubin, llvm::StringRef nvdisasm);

/// Checks the disassembly of every kernel in an x86-64 or AArch64 shared object.
Verdict checkSharedObject(llvm::StringRef object);

} // namespace ringsmith::check

#endif
