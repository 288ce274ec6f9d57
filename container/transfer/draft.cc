#include "container/transfer/draft.h"

#include <unistd.h>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/store/create.h"
#include "container/work/sweep.h"
#include "container/work/writer_lock.h"

namespace seqfs {

Draft::Draft(const std::string& destination)
    : destination_(storage_->Resolve(destination)),
      folder_(JoinPath(DirectoryOf(destination_),
                       fmt::format(".{}.seqfs-draft", NameOf(destination_)))),
      lock_name_(std::string(NameOf(destination_)) + ".lock") {
  const std::string parent(DirectoryOf(destination_));
  const auto found = storage_->Stat(parent);
  if (!found) Fail(ENOENT, "{}: there is no folder {}; make it first", destination, parent);
  RefuseEarlierJournal({storage_, destination_, Shape::kSequenceFile});
  Lock(Ownership::PrivateIn(*found));
}

void Draft::Lock(const Ownership& owner) {
  try {
    storage_->MakeDirectory(folder_, owner);
  } catch (const Error& error) {
    if (error.code() != EEXIST && error.code() != ENOENT) throw;
  }
  // Somebody else's folder, or a link, could let them read or swap what is built there.
  const auto found = storage_->Stat(folder_);
  if (storage_->IsSymlink(folder_) || (found && !found->IsDirectory())) {
    Fail(EEXIST, "{}: it is in the way, and is not a draft; remove it", folder_);
  }
  lock_ = storage_->TryLock(JoinPath(folder_, lock_name_),
                            {S_IRUSR | S_IWUSR, owner.uid, owner.gid}, {});
  if (!lock_) Fail(EBUSY, "{}: another command is creating it", destination_);
  // Some filesystems show one owner for all files, so the lock file is what to compare with.
  if (found && storage_->Stat(JoinPath(folder_, lock_name_)).value_or(*found).uid != found->uid) {
    Fail(EEXIST, "{}: it is in the way, and is another user's; remove it", folder_);
  }
  storage_->ChangeOwnership(folder_, owner);
  Clear();
}

void Draft::Clear() {
  for (const DirectoryEntry& entry : storage_->List(folder_)) {
    if (entry.name != lock_name_) storage_->Remove(JoinPath(folder_, entry.name));
  }
}

Draft::~Draft() {
  try {
    Clear();
  } catch (const Error&) {  // The next Draft tries again.
  }
  lock_.reset();
  storage_->RemoveIfEmpty(folder_);
}

std::string Draft::path() const { return JoinPath(folder_, NameOf(destination_)); }

// The manifest comes last, as in a commit.
void Draft::InstallHiddenFolder(const Layout& from, const Layout& to) {
  RefuseEarlierJournal(to);
  SetEarlierHiddenFilesAside(to);
  if (!storage_->Stat(from.Hidden(kManifestName))) return;
  for (const DirectoryEntry& entry : storage_->List(from.Hidden())) {
    if (entry.name != kManifestName)
      storage_->Rename(from.Hidden(entry.name), to.Hidden(entry.name));
  }
  storage_->Rename(from.Hidden(kManifestName), to.Hidden(kManifestName));
  storage_->SyncDirectory(to.Hidden());
}

void Draft::Install() {
  const Layout from = Layout::Discover(LocalStorage(), path());
  const Layout to{storage_, destination_, from.shape, from.access};
  const std::string parent(DirectoryOf(destination_));
  std::optional<ContainerLock> lock;
  if (from.shape == Shape::kSequenceFile) lock.emplace(to, "");
  const auto refuse_if_taken = [&] {
    if (!storage_->Stat(destination_)) return;
    Fail(EBUSY, "{}: another command has created it meanwhile; run this one again", destination_);
  };
  refuse_if_taken();
  if (lock) {  // A SequenceFile must never be there without its catalog.
    InstallHiddenFolder(from, to);
    storage_->Remove(SidecarPath(to.path));
    storage_->SyncDirectory(parent);
    refuse_if_taken();  // The syncs take a while, and the lock does not keep `cp` out.
  }
  storage_->Rename(from.path, destination_);
  storage_->SyncDirectory(parent);
  TightenHiddenFolder(to);
}

}  // namespace seqfs
