#include "fusefs/mount/caller.h"

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <string>

namespace seqfs {

// The kernel turns a fatal signal into a pending SIGKILL for each thread.
bool IsBeingKilled(pid_t thread) {
  constexpr std::string_view kField = "SigPnd:";
  std::ifstream status(fmt::format("/proc/{}/status", thread));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kField)) {
      return (std::strtoull(&line[kField.size()], nullptr, 16) >> (SIGKILL - 1) & 1) != 0;
    }
  }
  return false;
}

}  // namespace seqfs
