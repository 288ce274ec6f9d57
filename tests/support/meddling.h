#pragma once

// What people do to containers with tools that know nothing of seqfs.

#include <functional>
#include <memory>
#include <string>

#include "container/storage/storage.h"

namespace seqfs::test {

struct CopyMode {
  bool deletes = false;  // As rsync --delete: what the source lacks goes, if it is not left out.
  bool takes_hidden = true;  // Else names that start with "_" or "." are left out, as by a job.
  bool in_place = false;     // As cp: files that exist are written to, and not replaced.
  // Says which files are left out as well, as by a copy that was interrupted.
  std::function<bool()> skips{};
};

// Copies what is in the folder `from` over what is in `to`, which is made if need be.
void CopyOver(const std::string& from, const std::string& to, const CopyMode& mode = {});

// The local disk, with `event` before each call that changes a directory. It syncs no directory.
std::shared_ptr<Storage> LocalStorageWith(std::function<void()> event);

}  // namespace seqfs::test
