#include "fusefs/mount/control.h"

#include <fcntl.h>

#include "container/base/descriptor.h"
#include "container/base/fail.h"

namespace seqfs {

bool SendControl(const std::string& mount_point, Control control) {
  const Descriptor root(open(mount_point.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ControlReply reply;
  if (!root || ioctl(root.get(), static_cast<unsigned>(control), &reply) != 0) {
    if (errno == ENOTCONN || errno == ECONNABORTED) return false;
    FailSystem(mount_point, "reach its daemon");
  }
  reply.message.back() = '\0';
  if (reply.code != 0) throw Error(reply.code, reply.message.data());
  return true;
}

}  // namespace seqfs
