#include "fusefs/mount/control.h"

#include <fcntl.h>

#include "container/base/descriptor.h"
#include "container/container.h"
#include "container/location.h"
#include "fusefs/support/fail.h"

namespace seqfs {

std::optional<std::string> SendControl(const std::string& mount_point, Control control) {
  const Descriptor root(open(mount_point.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ControlReply reply;
  if (!root || ioctl(root.get(), static_cast<unsigned>(control), &reply) != 0) {
    if (errno == ENOTCONN || errno == ECONNABORTED) return std::nullopt;
    if (errno == ENOTTY) {
      Fail(ENOTTY, "{}: its daemon is of an earlier release; unmount it, and mount it again",
           mount_point);
    }
    FailSystem(mount_point, "reach its daemon");
  }
  reply.message.back() = '\0';
  if (reply.code != 0) throw Error(reply.code, reply.message.data());
  return reply.message.data();
}

DaemonState AskDaemon(const Mounted& mount) {
  using enum DaemonState::Kind;
  if (IsUrl(mount.container)) return {kReader, mount.container};
  try {
    const auto path = SendControl(mount.point, Control::kLocate);
    if (!path) return {kDead, mount.container};
    return path->empty() ? DaemonState{kReader, mount.container} : DaemonState{kWriter, *path};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kStale) return {kLostWithChanges, mount.container, error.what()};
    if (error.code() == EIDRM) return {kLost, mount.container, error.what()};
    return {kOutOfReach, mount.container};
  }
}

void LetMountFollowMove(const std::string& container) {
  if (IsUrl(container) || StatLocalPath(container)) return;
  const std::string point = WritingMountOf(container);
  if (const auto mount = point.empty() ? std::nullopt : FindMountAt(point)) AskDaemon(*mount);
}

}  // namespace seqfs
