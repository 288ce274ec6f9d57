#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "container/base/task.h"

namespace seqfs {

class Storage;

enum class Compression : uint8_t { kNone, kRecord, kBlock };

enum class Shape : uint8_t { kFolder, kMapFile, kSequenceFile };

// The largest file. Even if its codec expands it, it stays within Hadoop's 2 GiB record.
constexpr uint64_t kMaxFileSize = 1'800'000'000;

// For a container that does not exist yet. Its shape follows from its name.
struct CreateOptions {
  std::optional<Compression> compression{};
  std::optional<std::string> codec{};  // As users type it: "snappy", "zlib" and so on.
  std::optional<uint64_t> part_size{};
};

enum class Access : uint8_t {
  kRead,
  kWriteIfPossible,  // Otherwise reads, and logs why.
  kWrite,
  kBatch,  // Writes without a durable journal: all is lost unless it is committed.
};

struct OpenOptions {
  Access access = Access::kRead;
  std::optional<CreateOptions> create{};  // Makes the container if it is missing.
  std::shared_ptr<Storage> storage{};     // By default, the local filesystem.
  uint64_t cache_size = uint64_t{64} << 20;
  // Where scans of foreign containers are kept; empty for nowhere. By default,
  // $XDG_CACHE_HOME/seqfs.
  std::optional<std::string> scan_cache{};
  // MapFiles with less data than this are scanned, not served through their index.
  uint64_t index_threshold = uint64_t{1} << 20;
  // The journal size at which it is folded into staged parts.
  uint64_t fold_size = uint64_t{256} << 20;
  // Of a mount. Other writers and commands can then name it, and find its daemon.
  std::string mount_point{};
  TaskOptions task{};  // For scans, folds and commits.
};

}  // namespace seqfs
