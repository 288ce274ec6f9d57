#pragma once

// What can be packed. Each function throws SourceError if the source cannot be read on, and reports
// the files in it that cannot be packed to the importer.

#include <string>
#include <vector>

#include "container/base/descriptor.h"
#include "container/pack/importer.h"
#include "container/storage/local_storage.h"

namespace seqfs {

// An archive has failed after some of its members went to the importer. They cannot be trusted, nor
// taken out again, so the batch must not be committed.
class SpoiledBatchError : public Error {
 public:
  explicit SpoiledBatchError(const SourceError& cause) : Error(cause) {}
};

struct SourceOptions {
  std::vector<std::string> own;  // Resolved paths that are left out.
  bool keeps_archives = false;
  std::string zip_encoding;  // As OpenZip takes it.
  // Reads an archive twice where it can, so that a damaged one does not spoil the batch.
  bool verifies_first = false;
};

// A folder's contents, a file, an archive, or "-".
void ImportSource(Importer& importer, const std::string& source, const SourceOptions& options);

// Whether the source is used up by reading it, as a pipe is.
bool IsReadOnce(const std::string& source);

void ImportFolder(Importer& importer, Descriptor folder, const std::string& source,
                  const std::vector<std::string>& own);

// Streams a regular file to `path`.
void ImportFile(Importer& importer, int file, const std::string& source, const std::string& path);

enum class ArchiveKind { kTar, kZip, kHar };
void ImportArchive(Importer& importer, int file, const std::string& source, ArchiveKind kind,
                   const SourceOptions& options);

}  // namespace seqfs
