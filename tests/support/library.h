#pragma once

// Short ways to use a Container, and to make foreign ones without a JVM.

#include <array>

#include "container/base/path.h"
#include "container/container.h"
#include "tests/support/hadoop.h"

namespace seqfs::test {

// Container names that give each shape.
constexpr std::array<const char*, 3> kShapeNames{"folder", "one.map", "one.seq"};

inline OpenOptions Creating() { return {.access = Access::kWrite, .create = CreateOptions{}}; }
inline OpenOptions Writing() { return {.access = Access::kWrite}; }

// Creates or replaces a file, and makes the directories on the way.
void Put(Container& container, const std::string& path, const std::string& content);
std::string Get(Container& container, const std::string& path);
// Creates the container if need be, and commits.
void Store(const std::string& container, const Files& files,
           const OpenOptions& options = Creating());

void Walk(Container& container,
          const std::function<void(const std::string& path, const HeldNode& node)>& visit);
std::string ContentOf(Container& container, const HeldNode& node);

constexpr const char* kUnreadable = "<EIO>";
// The regular files. One that gives EIO has the content kUnreadable.
Files FilesIn(Container& container);
Files FilesIn(const std::string& container, const OpenOptions& options = {});

// In stored order, and as they are serialized.
Records StoredRecords(const std::string& container);

// The errno that `action` fails with, or 0.
int ErrnoOf(const std::function<void()>& action);
// The message that it fails with, or nothing.
std::string MessageOf(const std::function<void()>& action);

// An uncompressed file, laid out by hand, with a sync entry before every `sync_interval`th record.
struct HandMade {
  HandMade(const Records& records, size_t sync_interval, const std::string& key_class = "Text",
           const std::string& value_class = "BytesWritable");

  // Sorted records only. Indexes every `interval`th.
  void WriteAsMapFile(const std::string& path, const Records& records, size_t interval) const;

  static constexpr const char* kMarker = "0123456789abcdef";
  static std::string SyncEntry() { return std::string(4, '\xff') + kMarker; }

  std::string bytes;
  size_t header_size;
  std::vector<Span> spans;  // Of the records.
};

}  // namespace seqfs::test
