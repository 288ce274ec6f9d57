#pragma once

// The writer's lock on a local or network filesystem: an flock on a regular file that is open for
// writing, which is the one kind of lock that NFS and FUSE filesystems pass on. The file holds a
// note about its holder, and is emptied when that is finishing.

#include <memory>

#include "container/storage/local_place.h"

namespace seqfs {

// Null if another writer has it. `folder` holds the lock file `name`, and stays open.
std::unique_ptr<WriterLock> TryLocalLock(const LocalPlace& folder, std::string_view name,
                                         const Ownership& owner, std::string_view note);

Writer HolderOfLocalLock(const LocalPlace& lock);

// Release 0.1.0 locks the container itself, and its mounts can outlive an upgrade.
Writer HolderOfFirstReleaseLock(const LocalPlace& container);

}  // namespace seqfs
