#pragma once

// How a command talks to a running daemon: by ioctl on the root of its mount.

#include <sys/ioctl.h>

#include <array>
#include <string>

namespace seqfs {

struct ControlReply {
  int code = 0;  // An errno.
  std::array<char, 4000> message{};
};

enum class Control : unsigned {
  kCommit = _IOR('S', 0xf1, ControlReply),
  kDiscardAtExit = _IOR('S', 0xf2, ControlReply),
  kCommitAtExit = _IOR('S', 0xf3, ControlReply),
  kKeepJournalAtExit = _IOR('S', 0xf4, ControlReply),
  kRequireWritable = _IOR('S', 0xf5, ControlReply),  // Fails with the reason if it is not.
};

// False if the daemon has died. Throws the daemon's own error.
bool SendControl(const std::string& mount_point, Control control);

}  // namespace seqfs
