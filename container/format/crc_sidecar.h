#pragma once

// The `.NAME.crc` file that Hadoop's local filesystem keeps beside NAME.

#include <memory>
#include <string>

#include "container/storage/storage.h"

namespace seqfs {

std::string SidecarPath(std::string_view path);

// A view of `file` whose reads throw DamageError where `sidecar` disagrees. As in Hadoop, a sidecar
// without a valid header checks nothing. Bytes appended after it was written are not checked.
std::shared_ptr<File> CheckAgainstSidecar(std::shared_ptr<File> file,
                                          std::shared_ptr<File> sidecar);

}  // namespace seqfs
