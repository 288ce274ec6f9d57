#include "container/work/tenure.h"

#include <absl/cleanup/cleanup.h>

#include "container/base/fail.h"
#include "container/base/observer.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/storage/archive.h"
#include "container/work/kept.h"

namespace seqfs {
namespace {

// Every commit rests on renames, which some mounts of object stores do not have.
void RequireRenames(const Layout& layout) {
  Storage& storage = *layout.storage;
  const std::string before = layout.Hidden("probe.new");
  const std::string after = layout.Hidden("probed.new");
  try {
    storage.Remove(before);
    storage.Create(before, layout.FileOwner());
    storage.Rename(before, after);
    storage.Remove(after);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kNoSpace) return;  // A writer can free some room.
    storage.Remove(before);
    Fail(error.code(), "its filesystem cannot rename files ({})", error.what());
  }
}

}  // namespace

std::string StampOfState(const Layout& layout) {
  constexpr size_t kPastTheMarker = 192;  // Each of these files starts with a random one.
  std::string stamp;
  for (const std::string_view name : {kIntentName, kManifestName, kJournalName}) {
    try {
      const std::string path = layout.Hidden(name);
      if (!layout.storage->Stat(path)) continue;
      const auto file = layout.storage->Open(path);
      // A copy of the journal is not the file that its writer appends to.
      stamp += Pack(file->Head(kPastTheMarker), name == kJournalName ? file->InodeNumber() : 0);
    } catch (const Error& error) {
      if (error.code() != ENOENT) throw;
    }
  }
  return stamp;
}

Tenure::Tenure(const Layout& layout, std::string_view note) : layout_(layout), lock_(layout, note) {
  RequireRenames(layout_);
}

void Tenure::Remember() {
  std::string stamp = StampOfState(layout_);
  auto file = layout_.shape == Shape::kSequenceFile ? layout_.storage->Open(layout_.path) : nullptr;
  // The lock file stays behind when the file is moved, until the hidden folder has followed.
  if (file) file->MarkAsHeld();
  const std::lock_guard lock(mutex_);
  stamp_ = std::move(stamp);
  file_ = std::move(file);
}

bool Tenure::IsFileInPlace() const {
  const std::lock_guard lock(mutex_);
  if (!file_) return true;
  const auto found = layout_.storage->Stat(layout_.path);
  return found && (file_->InodeNumber() == 0 || file_->InodeNumber() == found->inode);
}

void Tenure::Change(absl::FunctionRef<void()> change) {
  ++changes_;
  const absl::Cleanup end = [this] { ++changes_; };
  try {
    change();
  } catch (const Error&) {
    Remember();
    throw;
  }
  Remember();
}

bool Tenure::IsUndisturbed(absl::FunctionRef<bool()> is_journal_in_place) const {
  if (!lock_.IsInPlace()) return false;
  const uint64_t before = changes_;
  const auto is_as_remembered = [&] {
    const std::string stamp = StampOfState(layout_);
    const std::lock_guard lock(mutex_);
    return stamp == stamp_;
  };
  return before % 2 == 1 || (IsFileInPlace() && is_journal_in_place() && is_as_remembered()) ||
         changes_ != before;
}

// The file was moved over another container, or to where one has been. `hidden` is where our own
// hidden folder is.
void Tenure::SetOtherHiddenFolderAside(const Layout& moved, const std::string& hidden) {
  const auto other_lock = moved.storage->TryLock(moved.Hidden(kLockName), layout_.FileOwner(), {});
  if (!other_lock) {
    Fail(ESTALE, "{}: it was moved to {}, whose hidden folder another writer is using",
         layout_.path, moved.path);
  }
  const std::string kept = JoinPath(kKeptFolderName, NameOf(FreeKeptPath(layout_, "leftovers")));
  moved.storage->Rename(moved.Hidden(), JoinPath(hidden, kept));
  layout_.storage->SyncDirectory(layout_.Hidden(kKeptFolderName));
  Log(fmt::format("{}: the hidden folder that was there before it is moved to {}", moved.path,
                  moved.Hidden(kept)));
}

// A folder takes its hidden folder along, and the storage follows it. A SequenceFile does not.
void Tenure::FollowFile() {
  const auto path = file_->CurrentPath();
  const auto hidden = lock_.CurrentFolder();
  if (!path)
    Fail(ESTALE, "{}: it was removed or replaced while it was being written to", layout_.path);
  if (!hidden) return;
  const Layout moved{LocalStorage(), *path, Shape::kSequenceFile};
  if (*hidden != moved.Hidden()) {
    if (!lock_.IsInPlace()) return;
    if (moved.storage->Stat(moved.Hidden())) SetOtherHiddenFolderAside(moved, *hidden);
    moved.storage->Rename(*hidden, moved.Hidden());
    moved.storage->SyncDirectory(moved.Root());
  }
  Storage& storage = *layout_.storage;
  storage.Bind(layout_.path, moved.Root(), NameOf(moved.path));
  storage.Bind(SidecarPath(layout_.path), moved.Root(), NameOf(SidecarPath(moved.path)));
  storage.Bind(layout_.Hidden(), moved.Root(), NameOf(moved.Hidden()));
  storage.Bind(layout_.Root(), moved.Root(), ".");
}

void Tenure::Verify(absl::FunctionRef<bool()> is_journal_in_place) {
  if (!IsFileInPlace()) FollowFile();
  if (!lock_.IsInPlace()) {
    Fail(ESTALE,
         "{}: it, or its hidden folder, was removed or replaced while it was being written to",
         layout_.path);
  }
  if (!IsUndisturbed(is_journal_in_place)) {
    Fail(ESTALE, "{}: another program has changed its hidden folder while it was being written to",
         layout_.path);
  }
}

std::string Tenure::CurrentPath() const {
  const std::lock_guard lock(mutex_);
  if (file_) return file_->CurrentPath().value_or(layout_.path);
  const auto hidden = lock_.CurrentFolder();
  return hidden ? std::string(DirectoryOf(*hidden)) : layout_.path;
}

}  // namespace seqfs
