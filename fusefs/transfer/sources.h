#pragma once

// What can be packed. Each function throws SourceError if the source cannot be read on, and reports
// the files in it that cannot be packed to the importer.

#include <string>
#include <vector>

#include "container/base/descriptor.h"
#include "container/storage/local_storage.h"
#include "fusefs/transfer/importer.h"

namespace seqfs {

// A folder's contents, a file, an archive, or "-". `own` has resolved paths that are left out.
void ImportSource(Importer& importer, const std::string& source,
                  const std::vector<std::string>& own, bool keeps_archives);

void ImportFolder(Importer& importer, Descriptor folder, const std::string& source,
                  const std::vector<std::string>& own);

// Streams a regular file to `path`.
void ImportFile(Importer& importer, int file, const std::string& source, const std::string& path);

enum class ArchiveKind { kTar, kZip };
void ImportArchive(Importer& importer, int file, const std::string& source, ArchiveKind kind);

}  // namespace seqfs
