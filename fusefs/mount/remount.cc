#include "fusefs/mount/remount.h"

#include <sys/mount.h>

#include "container/base/observer.h"
#include "fusefs/mount/control.h"
#include "fusefs/mount/mount_table.h"
#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

// Returns false with errno set.
bool SetMountFlags(const std::string& point, const MountOptions& options) {
  const uint64_t flags = options.flags | (options.read_only ? MS_RDONLY : 0);
  return mount(nullptr, point.c_str(), nullptr, MS_REMOUNT | MS_NOSUID | MS_NODEV | flags,
               nullptr) == 0;
}

void SendToLiveDaemon(const std::string& point, Control control) {
  if (SendControl(point, control)) return;
  Fail(ENOTCONN, "{0}: its daemon has died; run 'seqfs unmount {0}', and mount it again", point);
}

}  // namespace

void CompleteMountFlags(const std::string& point, MountOptions options, bool is_writable) {
  if ((options.flags & ~kFlagsOfLibfuse) == 0) return;
  options.read_only = !is_writable;
  // The other flags concern access times, which seqfs never updates, so they can be done without.
  if (!SetMountFlags(point, options) && (options.flags & MS_NOSYMFOLLOW) != 0) {
    FailSystem(point, "set nosymfollow, which takes root");
  }
}

void Remount(const std::string& point, const MountOptions& options) {
  const auto mounted = FindMountAt(point);
  if (!mounted)
    Fail(EINVAL, "{}: no container is mounted there, so -o remount does not apply", point);
  if (!options.read_only && !mounted->is_writable) {
    SendToLiveDaemon(point, Control::kRequireWritable);
  }
  if (!SetMountFlags(point, options)) {
    if (errno != EBUSY) FailSystem(point, "remount");
    Fail(EBUSY, "{0}: a file in it is still being written ('fuser -vm {0}' shows by whom)", point);
  }
  // mount(8) repeats these from fstab, so they cannot be refused.
  if (options.uid || options.gid || options.umask != 0 || options.cache_size) {
    Log(fmt::format("{}: uid, gid, umask and cache_size stay as they were mounted", point));
  }
  if (options.read_only && mounted->is_writable) SendToLiveDaemon(point, Control::kCommit);
}

}  // namespace seqfs
