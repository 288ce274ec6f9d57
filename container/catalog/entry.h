#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "container/base/attributes.h"
#include "container/base/hash.h"
#include "container/base/path.h"
#include "container/storage/archive.h"

namespace seqfs {

constexpr uint64_t kRootInode = 1;

// Content is checksummed in chunks of this size.
constexpr uint64_t kChecksumChunk = 128 * kKiB;

inline uint32_t ChunkChecksum(std::string_view chunk) { return static_cast<uint32_t>(Hash(chunk)); }

// A record in a part.
struct Record {
  uint64_t part = 0;
  Span unit{};
  uint32_t index = 0;   // Within the unit.
  uint64_t number = 0;  // Within the part.
  // In a staged part: the number of the published record whose place this one takes.
  std::optional<uint64_t> replaces{};
  std::string key{};        // Serialized.
  std::string checksums{};  // Four bytes a chunk; empty if another program wrote the record.

  static void Fields(auto& self, auto& archive) {
    archive(self.part, self.unit, self.index, self.number, self.replaces, self.key, self.checksums);
  }
};

// What one name stands for.
struct Entry {
  Attributes attributes{};
  bool inherits_access = false;  // Owner and permissions are the container's.
  bool is_implied = false;       // A directory that exists only because keys lead through it.
  std::string target{};          // Of a symbolic link.
  std::optional<Record> record{};

  static void Fields(auto& self, auto& archive) {
    archive(self.attributes, self.inherits_access, self.is_implied, self.target, self.record);
  }
};

// Stands for the room and the time that storing the entry's record takes.
inline uint64_t WeightOf(const Entry& entry) { return entry.attributes.size + 256; }

// A row's key is its directory, a NUL and its name, so that a directory's rows are adjacent.
inline std::string RowKey(std::string_view directory, std::string_view name) {
  std::string key;
  key.reserve(directory.size() + 1 + name.size());
  return std::move(key.append(directory).append(1, '\0').append(name));
}

inline std::string RowKey(std::string_view path) { return RowKey(DirectoryOf(path), NameOf(path)); }
inline std::string_view RowDirectory(std::string_view key) { return key.substr(0, key.find('\0')); }
inline std::string_view RowName(std::string_view key) { return key.substr(key.find('\0') + 1); }
inline std::string RowPath(std::string_view key) {
  return JoinPath(RowDirectory(key), RowName(key));
}

}  // namespace seqfs
