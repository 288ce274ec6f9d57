#pragma once

// How a command talks to a running daemon: by ioctl on the root of its mount.

#include <sys/ioctl.h>

#include <array>
#include <optional>
#include <string>

#include "fusefs/mount/mount_table.h"

namespace seqfs {

struct ControlReply {
  int code = 0;                      // An errno.
  std::array<char, 4000> message{};  // The error, or else the answer.
};

enum class Control : unsigned {
  kCommit = _IOR('S', 0xf1, ControlReply),
  kDiscardAtExit = _IOR('S', 0xf2, ControlReply),
  kCommitAtExit = _IOR('S', 0xf3, ControlReply),
  kKeepJournalAtExit = _IOR('S', 0xf4, ControlReply),
  kRequireWritable = _IOR('S', 0xf5, ControlReply),  // Fails with the reason if it is not.
  kCompact = _IOR('S', 0xf6, ControlReply),
  // The caller waits for the commit, so jobs need not be kept out meanwhile.
  kCommitAwaitedAtExit = _IOR('S', 0xf7, ControlReply),
  // Answers with the container's path, or with nothing if the daemon only reads it. If it has lost
  // the container it fails with EIDRM, or with ESTALE if it has changes for it.
  kLocate = _IOR('S', 0xf8, ControlReply),
  kRefresh = _IOR('S', 0xf9, ControlReply),
};

// Returns the answer; empty if the daemon has died. Throws the daemon's own error.
std::optional<std::string> SendControl(const std::string& mount_point, Control control);
// The same, but throws if the daemon has died.
void SendToLiveDaemon(const std::string& point, Control control);

// The mount table knows neither whether a daemon writes, since the kernel's flag can be changed,
// nor where its container has been moved to.
struct DaemonState {
  enum class Kind {
    kWriter,
    kReader,
    kLost,             // A writer whose container was removed, replaced or restored.
    kLostWithChanges,  // The same, and only the mount still has its changes.
    kDead,
    kOutOfReach,  // It is another user's, or of a release that cannot be asked.
  };

  Kind kind;
  std::string container;  // For a writer, where it is now.
  std::string loss{};     // What has happened to a container that is lost.
};

DaemonState AskDaemon(const Mounted& mount);

// Before a container is created: if a mounted SequenceFile has been moved away from that path, has
// its daemon take the hidden folder along now.
void LetMountFollowMove(const std::string& container);

}  // namespace seqfs
