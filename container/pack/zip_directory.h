#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "container/base/task.h"

namespace seqfs {

// What a zip's central directory says about one member.
struct ZipEntry {
  std::string name;
  uint64_t offset = 0;  // Of its header in the file.
  uint64_t size = 0;
  uint32_t crc = 0;
  bool is_utf8 = false;      // The zip says that the name is.
  bool is_from_dos = false;  // Some such programs put backslashes between directories.
};

// The entries in the order of their offsets. libarchive reads the same directory, but it gives out
// neither the checksums nor the exact bytes of the names.
//
// A name has no checksum, so each is compared with its copy in the member's header. Throws if they
// differ, or if the directory is missing or incomplete.
std::vector<ZipEntry> ReadZipDirectory(int file, const TaskOptions& task);

}  // namespace seqfs
