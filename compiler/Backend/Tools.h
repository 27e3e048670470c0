// The linker and the assembler, which want files.
#ifndef RINGSMITH_COMPILER_BACKEND_TOOLS_H
#define RINGSMITH_COMPILER_BACKEND_TOOLS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace ringsmith {

/// Links an object with the lld inside this program. The result depends on no library.
llvm::Expected<std::string> linkSharedObject(llvm::StringRef object);

struct Cubin {
  std::string bytes;
  /// Those of a thread, for each kernel.
  llvm::StringMap<unsigned> registers;
};

/// Makes a cubin with the program `ptxas`.
llvm::Expected<Cubin> assemblePtx(llvm::StringRef ptx, llvm::StringRef target,
                                  llvm::StringRef ptxas);

} // namespace ringsmith

#endif
