// A file for a tool that wants a path. It is in no folder, so a killed process leaves nothing
// behind.
#ifndef RINGSMITH_COMPILER_SYSTEM_MEMORYFILE_H
#define RINGSMITH_COMPILER_SYSTEM_MEMORYFILE_H

#include "llvm/Support/Error.h"

namespace ringsmith {

class MemoryFile {
public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile();

  llvm::Error create(llvm::StringRef contents = "");
  int getDescriptor() const { return descriptor; }
  /// Valid in this process and in those that it starts.
  const std::string &getPath() const { return path; }
  /// What the file holds now.
  std::string read() const;

private:
  int descriptor = -1;
  std::string path;
};

} // namespace ringsmith

#endif
