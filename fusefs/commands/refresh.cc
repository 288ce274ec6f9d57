#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/mount/control.h"
#include "fusefs/support/fail.h"

namespace seqfs {

ExitCode RefreshCommand::Run() const {
  const auto mount = IsUrl(point) ? std::nullopt : FindMountAt(ResolveMountPoint(point));
  if (!mount) {
    Fail(EINVAL, "{}: no container is mounted there; name the mount point", WithoutSecrets(point));
  }
  SendToLiveDaemon(mount->point, Control::kRefresh);
  return ExitCode::kSuccess;
}

}  // namespace seqfs
