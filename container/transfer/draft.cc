#include "container/transfer/draft.h"

#include <unistd.h>

#include "container/base/fail.h"
#include "container/base/path.h"
#include "container/format/crc_sidecar.h"
#include "container/parts/layout.h"

namespace seqfs {

Draft::Draft(const std::string& destination)
    : destination_(storage_->Resolve(destination)),
      folder_(JoinPath(DirectoryOf(destination_),
                       fmt::format(".{}.seqfs-draft", NameOf(destination_)))) {
  const std::string parent(DirectoryOf(destination_));
  if (!storage_->Stat(parent)) {
    Fail(ENOENT, "{}: there is no folder {}; make it first", destination, parent);
  }
  CheckDestination();
  const Ownership owner{S_IRWXU, geteuid(), getegid()};
  if (storage_->Stat(folder_)) {
    // Removed, not reused: it may be somebody else's, or a link to anywhere.
    if (const auto abandoned = storage_->TryLock(folder_)) storage_->Remove(folder_);
  }
  if (!storage_->Stat(folder_)) {
    storage_->MakeDirectory(folder_, owner);
    lock_ = storage_->TryLock(folder_);
  }
  if (!lock_) Fail(EBUSY, "{}: another command is creating it", destination);
}

Draft::~Draft() {
  try {
    storage_->Remove(folder_);
  } catch (const Error&) {  // The next Draft tries again.
  }
}

std::string Draft::path() const { return JoinPath(folder_, NameOf(destination_)); }

void Draft::CheckDestination() const {
  if (storage_->Stat(destination_)) {
    Fail(EEXIST, "{}: already exists; remove it, or choose another name", destination_);
  }
  const Layout file{storage_, destination_, Shape::kSequenceFile};
  if (storage_->Stat(file.Hidden(kJournalName))) {
    Fail(EEXIST, "{}: it holds uncommitted changes to an earlier {}; move it away or delete it",
         file.Hidden(), NameOf(destination_));
  }
}

void Draft::Install() {
  CheckDestination();
  const Layout from = Layout::Discover(storage_, path());
  const std::string parent(DirectoryOf(destination_));
  if (from.shape == Shape::kSequenceFile) {  // It must never be there without its catalog.
    const Layout to{storage_, destination_, from.shape};
    storage_->Remove(SidecarPath(to.path));
    storage_->Remove(to.Hidden());
    storage_->Rename(from.Hidden(), to.Hidden());
    storage_->SyncDirectory(parent);
  }
  storage_->Rename(from.path, destination_);
  storage_->SyncDirectory(parent);
}

}  // namespace seqfs
