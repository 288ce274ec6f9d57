// Committing and compacting, through the daemon if the container has one.

#include "container/base/observer.h"
#include "container/base/path.h"
#include "container/container.h"
#include "container/location.h"
#include "fusefs/commands/commands.h"
#include "fusefs/commands/committing.h"
#include "fusefs/mount/control.h"
#include "fusefs/support/fail.h"
#include "fusefs/terminal/messages.h"

namespace seqfs {
namespace {

using enum DaemonState::Kind;

struct Target {
  std::string container;
  std::string daemon_point{};  // Empty if no daemon writes to it.
};

Target TargetAtMountPoint(const Mounted& mount) {
  const DaemonState daemon = AskDaemon(mount);
  if (daemon.kind == kReader || (daemon.kind == kDead && !mount.is_writable)) {
    Fail(EROFS, "{}: mounted read-only; name the container itself to commit it", mount.point);
  }
  return {daemon.container, daemon.kind == kDead ? "" : mount.point};
}

// The mount table has the path that a container was mounted from, and it may have moved since.
Target FindTarget(const std::string& typed) {
  RequireLocal(typed);
  const std::string path = ResolveMountPoint(typed);
  if (const auto mount = FindMountAt(path)) return TargetAtMountPoint(*mount);
  const std::string holder = WritingMountOf(typed);
  for (const Mounted& mount : ListMounts()) {
    if (mount.point != holder && (mount.container != path || !mount.is_writable)) continue;
    const DaemonState daemon = AskDaemon(mount);
    // A MapFile may be named by one of its files.
    const bool is_there = daemon.container == path || daemon.container == DirectoryOf(path);
    if (is_there && (daemon.kind == kWriter || daemon.kind == kOutOfReach))
      return {typed, mount.point};
  }
  return {typed};
}

}  // namespace

void CommitWithoutDaemon(const std::string& container, bool compacts) {
  const bool has_changes = HasUncommittedChanges(container);
  try {
    Container opened(container, {.access = Access::kWrite});
    opened.MarkFinishing();
    compacts ? opened.Compact() : opened.Commit();
    if (opened.NeedsCommit()) {
      Fail(EROFS, "{}: a container inside it has changes, and has to be committed by itself",
           container);
    }
  } catch (const DamageError& error) {
    if (!has_changes) throw;
    FailDamaged(
        "{}; the changes are safe in the journal, and 'seqfs check --repair {}' commits them",
        error.what(), container);
  } catch (const Error& error) {
    // Opening has finished a load that was cut off, though the container cannot take files.
    if (has_changes && !compacts && error.code() == EROFS && !HasUncommittedChanges(container))
      return;
    // The last two name their own remedy.
    if (!has_changes || error.kind() == ErrorKind::kStale || error.code() == EROFS) throw;
    if (error.kind() == ErrorKind::kBusy) {
      Fail(EBUSY,
           "{}: it is still mounted elsewhere or being written to; its changes are safe, "
           "and are committed when that ends",
           container);
    }
    Fail(error.code(), "{}; the changes are safe in the journal, and 'seqfs commit {}' tries again",
         error.what(), container);
  }
}

void SuggestCompaction(const std::string& container) {
  size_t count = 0;
  try {
    count = CountPartsWorthCompacting(container);
  } catch (const Error&) {  // The commit has happened, and this is only a hint.
  }
  if (count == 0) return;
  Log(fmt::format(
      "{0}: it has {1} small parts; 'seqfs compact {0}' merges them, when no job is reading it",
      container, count));
}

ExitCode CommitCommand::Run() const {
  SayEachMessageOnce();
  const auto [container, point] = FindTarget(target);
  // Reading it also shows whether it is a container at all.
  if ((point.empty() || !SendControl(point, Control::kCommit)) &&
      (HasUncommittedChanges(container) || Container(container).NeedsCommit())) {
    CommitWithoutDaemon(container);
  }
  SuggestCompaction(container);
  return ExitCode::kSuccess;
}

ExitCode CompactCommand::Run() const {
  const auto [container, point] = FindTarget(target);
  if (point.empty() || !SendControl(point, Control::kCompact)) CommitWithoutDaemon(container, true);
  return ExitCode::kSuccess;
}

}  // namespace seqfs
