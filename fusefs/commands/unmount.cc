#include <unistd.h>

#include "container/base/observer.h"
#include "container/container.h"
#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/commands/committing.h"
#include "fusefs/mount/control.h"
#include "fusefs/support/fail.h"

namespace seqfs {
namespace {

using enum DaemonState::Kind;

// What the daemon is to do once its mount is gone, if that is not the default.
std::optional<Control> OrderFor(const DaemonState& daemon, const Mounted& mount, bool discard) {
  if (daemon.kind == kOutOfReach && discard && mount.is_writable) return Control::kDiscardAtExit;
  if (daemon.kind == kLost || daemon.kind == kLostWithChanges) return Control::kKeepJournalAtExit;
  if (daemon.kind != kWriter) return std::nullopt;
  if (discard) return Control::kDiscardAtExit;
  // Only this process can show the commit's progress.
  return isatty(STDERR_FILENO) != 0 ? Control::kKeepJournalAtExit : Control::kCommitAwaitedAtExit;
}

void DetachWithOrder(const Mounted& mount, std::optional<Control> order) {
  const bool is_told = order && SendControl(mount.point, *order);
  try {
    Detach(mount);
  } catch (const Error&) {
    if (is_told) SendControl(mount.point, Control::kCommitAtExit);
    throw;
  }
}

// A daemon lives on as long as a bind mount of it does, and must not keep the order for later.
void RefuseIfStillMounted(const Mounted& mount, const DaemonState& daemon) {
  for (const Mounted& other : ListMounts()) {
    if (other.container != mount.container || other.is_writable != mount.is_writable) continue;
    const DaemonState state = AskDaemon(other);
    if (state.kind != kWriter || state.container != daemon.container) continue;
    SendControl(other.point, Control::kCommitAtExit);
    Fail(EBUSY,
         "{}: it is still mounted at {}; its changes are safe, and are committed when that ends",
         daemon.container, other.point);
  }
}

// Finishes what the daemon has left undone, because it died, failed or was told to.
void Finish(const Mounted& mount, const DaemonState& daemon, bool discard) {
  const std::string& container = daemon.container;
  const bool is_there = StatLocalPath(container).has_value();
  // A dead daemon cannot say where its container is, but it has left its lock file there.
  const bool has_left_lock =
      daemon.kind == kDead && is_there && WritingMountOf(container) == mount.point;
  if (daemon.kind != kWriter && !mount.is_writable && !has_left_lock) return;
  if (!is_there) {
    Fail(ENOENT,
         "{}: unmounted, but not committed, because it was moved or removed; see that its hidden "
         "folder has moved too, then run 'seqfs commit' on the new path",
         container);
  }
  const bool has_changes = HasUncommittedChanges(container);
  if (daemon.kind == kDead && !has_left_lock) {
    const std::string doubt = fmt::format(
        "{}: the daemon had died, and this may have been written to or replaced since", container);
    if (discard && has_changes) Fail(ESTALE, "{}; so its changes are not discarded", doubt);
    Log(doubt + "; if the container was moved, run 'seqfs commit' on its new path");
  }
  if (!has_changes && !has_left_lock) return;
  if (discard) return Container(container, {.access = Access::kWrite}).Discard();
  CommitWithoutDaemon(container);
}

}  // namespace

ExitCode UnmountCommand::Run() const {
  const auto mount = FindMountAt(ResolveMountPoint(point));
  if (!mount) {
    Fail(EINVAL, "{}: no seqfs mount there; 'findmnt -t fuse.seqfs' lists the mount points",
         WithoutSecrets(point));
  }
  const DaemonState daemon = AskDaemon(*mount);
  if (daemon.kind == kLostWithChanges && !discard) {
    Fail(ESTALE,
         "{0}, so the changes cannot be committed; {1} is still mounted: copy what you need out of "
         "it, then run 'seqfs unmount --discard {1}'",
         daemon.loss, mount->point);
  }
  DetachWithOrder(*mount, OrderFor(daemon, *mount, discard));
  if (daemon.kind == kLost || daemon.kind == kLostWithChanges) {
    Log(daemon.loss + "; it is unmounted, and nothing there was touched");
    return discard ? ExitCode::kSuccess : ExitCode::kFailure;
  }
  if (daemon.kind == kWriter) RefuseIfStillMounted(*mount, daemon);
  if (daemon.kind != kReader) Finish(*mount, daemon, discard);
  if (daemon.kind == kWriter) SuggestCompaction(daemon.container);
  return ExitCode::kSuccess;
}

}  // namespace seqfs
