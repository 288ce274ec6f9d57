// Ending a mount, and committing without ending it.

#include <unistd.h>

#include "container/base/fail.h"
#include "container/container.h"
#include "container/storage/location.h"
#include "container/storage/storage.h"
#include "fusefs/commands/commands.h"
#include "fusefs/mount/control.h"
#include "fusefs/mount/mount_table.h"

namespace seqfs {
namespace {

// Finishes what a daemon has left undone, because it died, failed or was told to.
void CommitLeftovers(const std::string& path) {
  if (!HasUncommittedChanges(path)) return;
  try {
    Container container(path, {.access = Access::kWrite});
    container.MarkFinishing();
    container.Commit();
  } catch (const DamageError& error) {
    FailDamaged(
        "{}; the changes are safe in the journal, and 'seqfs check --repair {}' commits them",
        error.what(), path);
  } catch (const Error& error) {
    if (error.code() == ESTALE || error.code() == EROFS) throw;  // These name their own remedy.
    if (error.code() == EBUSY) {
      Fail(EBUSY,
           "{}: it is still mounted elsewhere or being written to; its changes are safe, "
           "and are committed when that ends",
           path);
    }
    Fail(error.code(), "{}; the changes are safe in the journal, and 'seqfs commit {}' tries again",
         error.what(), path);
  }
}

// Returns whether the daemon will now do something other than commit.
bool TellDaemon(const Mounted& mount, bool discard) {
  if (discard) return SendControl(mount.point, Control::kDiscardAtExit);
  // Only this process can show the commit's progress.
  return isatty(STDERR_FILENO) != 0 && eaccess(mount.point.c_str(), R_OK) == 0 &&
         SendControl(mount.point, Control::kKeepJournalAtExit);
}

}  // namespace

ExitCode UnmountCommand::Run() const {
  const auto mount = FindMountAt(ResolveMountPoint(point));
  if (!mount) {
    Fail(EINVAL, "{}: no seqfs mount there; 'findmnt -t fuse.seqfs' lists the mount points",
         WithoutSecrets(point));
  }
  const bool has_told_daemon = mount->is_writable && TellDaemon(*mount, discard);
  try {
    Detach(*mount);
  } catch (const Error&) {
    if (has_told_daemon) SendControl(mount->point, Control::kCommitAtExit);
    throw;
  }
  if (!mount->is_writable) return ExitCode::kSuccess;
  if (!LocalStorage()->Stat(mount->container)) {
    Fail(ENOENT,
         "{}: unmounted, but not committed, because it was moved; the changes are in its hidden "
         "folder: "
         "see that this has moved too, then run 'seqfs commit' on the new path",
         mount->container);
  }
  if (!discard) {
    CommitLeftovers(mount->container);
  } else if (HasUncommittedChanges(mount->container)) {
    Container(mount->container, {.access = Access::kWrite}).Discard();
  }
  return ExitCode::kSuccess;
}

ExitCode CommitCommand::Run() const {
  RequireLocal(target);
  const std::string path = ResolveMountPoint(target);
  std::string container = target;
  for (const Mounted& mount : ListMounts()) {
    if (mount.point == path && !mount.is_writable) {
      Fail(EROFS, "{}: mounted read-only; name the container itself to commit it", target);
    }
    if (!mount.is_writable || (mount.point != path && mount.container != path)) continue;
    if (SendControl(mount.point, Control::kCommit)) return ExitCode::kSuccess;
    container = mount.container;
  }
  // Reading it also shows whether it is a container at all.
  if (!HasUncommittedChanges(container)) const Container opened(container);
  CommitLeftovers(container);
  return ExitCode::kSuccess;
}

}  // namespace seqfs
