#pragma once

// The `.NAME.crc` file that Hadoop's local filesystem keeps beside NAME.

#include <memory>
#include <string>

#include "container/storage/storage.h"

namespace seqfs {

std::string SidecarPath(std::string_view path);
bool IsSidecarName(std::string_view name);

// A view of `file` whose reads throw DamageError where `sidecar` disagrees. As in Hadoop, a sidecar
// without a valid header checks nothing. Bytes appended after it was written are not checked.
//
// Nor is the last, short chunk of a file that `is_cut`: its checksum covers bytes that are gone.
std::shared_ptr<File> CheckAgainstSidecar(std::shared_ptr<File> file, std::shared_ptr<File> sidecar,
                                          bool is_cut = false);

}  // namespace seqfs
