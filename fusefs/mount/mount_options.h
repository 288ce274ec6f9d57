#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace seqfs {

// What `-o` can say.
struct MountOptions {
  // Takes comma-separated lists. Throws on an option that it does not know.
  static MountOptions Parse(const std::vector<std::string>& lists);

  bool read_only = false;
  std::optional<uint64_t> cache_size;
  // These change only how files are shown.
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
  uint32_t umask = 0;
  std::vector<std::string> for_libfuse;
};

}  // namespace seqfs
