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

WriterActivity HolderOfLocalLock(const LocalPlace& lock);

// Sees File::MarkAsHeld. Release 0.1.0, whose mounts can outlive an upgrade, leaves the same mark
// on every shape, and another on the second byte when it is finishing.
WriterActivity HolderOfMark(const LocalPlace& container);

}  // namespace seqfs
