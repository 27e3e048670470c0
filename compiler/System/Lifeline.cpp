#include "compiler/System/Lifeline.h"

#include <cerrno>
#include <csignal>
#include <thread>
#include <unistd.h>

namespace ringsmith {

void dieWithPipe(int descriptor) {
  // The group must not hold the caller. This fails only for a session's leader, which leads its
  // own.
  setpgid(0, 0);
  std::thread([descriptor] {
    char byte = 0;
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);)
      count = read(descriptor, &byte, 1);
    kill(0, SIGKILL);
  }).detach();
}

} // namespace ringsmith
