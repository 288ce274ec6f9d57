#pragma once

// Copying files out of a container into a local folder.

#include <cstdint>
#include <string>
#include <vector>

#include "container/container.h"

namespace seqfs {

struct ExtractOptions {
  // The files and directories to copy, with all that is below them. Empty stands for everything.
  std::vector<std::string> paths{};
  bool overwrite = false;  // Without this, a file that is in the way is a failure.
  // Told of each file or directory that cannot be copied. Without it, the message goes to Log.
  FailureHandler on_failure{};
  // For the task "extracting". A scan that the container needs meanwhile follows the TaskOptions
  // that it was opened with.
  TaskOptions task{};
};

struct ExtractResult {
  uint64_t extracted = 0;  // The files and links that were made. Directories do not count.
  uint64_t failures = 0;
};

// Copies files into `folder`, which is made if it is missing, under their paths in the container.
// They keep their modes, times and hard links, and for root also their owners. No symbolic link in
// the folder is followed.
//
// A file that fails is reported, leaves nothing behind and replaces nothing, and the others are
// still copied. The call throws if it is cancelled, or if all the rest would fail too, as on a full
// disk; the files that are finished then stay. Files that damage has hidden are not among the
// failures: Container::MayLackFiles tells whether there can be any.
ExtractResult ExtractFiles(Container& container, const std::string& folder,
                           const ExtractOptions& options = {});

}  // namespace seqfs
