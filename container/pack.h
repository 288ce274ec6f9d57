#pragma once

// Putting local files, folders and archives into a container.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "container/base/error.h"
#include "container/options.h"

namespace seqfs {

// The zip encoding that leaves the bytes of names as they are.
constexpr std::string_view kRawEncoding = "raw";

struct PackOptions {
  CreateOptions create{};       // These apply only if the container is missing.
  bool keeps_archives = false;  // A tar or a zip is stored as one file, and not unpacked.
  // The encoding of the names that a zip does not mark as UTF-8, as iconv calls it, or
  // kRawEncoding. If this is empty, those names have to be UTF-8 all the same.
  std::string zip_encoding{};
  // Told of each file or source that is left out. Without it, the message goes to Log.
  FailureHandler on_failure{};
  // Called once, before anything is written that a cancelled call has to clean up. The wait for
  // another writer comes earlier and cannot be cancelled, so a program that turns signals into a
  // Cancellation should start to do so here.
  std::function<void()> on_start{};
  // The task "packing" counts the bytes read from the sources. Finding their total takes a second
  // walk, so it stays unknown unless this has a reporter of its own.
  TaskOptions task{};
};

struct PackResult {
  uint64_t packed = 0;        // The files, directories and links that were committed.
  uint64_t failures = 0;      // The files and sources that were left out.
  bool is_committed = false;  // This is false if failures have left nothing to pack.
};

// Adds the sources to a local container, which is made if it is missing, and commits them as one
// batch. A source is a folder, which stands for its contents; a file; a tar, zip or HAR archive; a
// pipe with a tar in it; or "-" for a tar on standard input. A file replaces one of the same name
// that the container already had.
//
// What cannot be read or stored is reported and left out, and the rest is packed. Any other failure
// throws, and so does cancellation. No file has then been added, and a new container does not
// appear. Changes that a mount has left in the journal are committed first in either case.
//
// It keeps a descriptor open for each level of a source folder, so the process's limit on open
// files also limits the depth.
PackResult PackFiles(const std::string& container, const std::vector<std::string>& sources,
                     const PackOptions& options = {});

// Throws Error(EINVAL) unless `encoding` is kRawEncoding or one that iconv knows.
void CheckZipEncoding(const std::string& encoding);

}  // namespace seqfs
