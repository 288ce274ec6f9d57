#pragma once

#include <sys/mount.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace seqfs {

// The flags of mount(2) that every supported libfuse can set, also for a user who is not root.
constexpr uint64_t kFlagsOfLibfuse = MS_NOEXEC | MS_SYNCHRONOUS | MS_DIRSYNC | MS_NOATIME;

// What `-o` can say.
struct MountOptions {
  // Takes comma-separated lists. Throws on an option that it does not know.
  static MountOptions Parse(const std::vector<std::string>& lists);

  bool read_only = false;
  bool is_remount = false;
  bool allows_root = false;  // Besides the owner, only root may use the mount.
  bool unmounts_automatically = false;
  uint64_t flags = 0;  // As for mount(2), but without MS_RDONLY.
  std::optional<uint64_t> cache_size;
  std::optional<std::chrono::milliseconds> refresh_period;
  // These change only how files are shown.
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
  uint32_t umask = 0;
  std::vector<std::string> for_libfuse;  // Escaped, so that commas can join them.
};

}  // namespace seqfs
