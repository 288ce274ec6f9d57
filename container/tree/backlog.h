#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "container/tree/inode.h"

namespace seqfs {

// What a fold of the changes since the last freeze would cost, and what it would gain.
class Backlog {
 public:
  // The disk space that a fold needs for the file's earlier content, once that has been changed.
  static uint64_t SpaceToCopy(const Inode& file) {
    if (!file.HasStoredContent()) return 0;
    const uint64_t size = file.entry.attributes.size;
    return file.entry.record ? std::min(size, file.entry.record->unit.size) : size;
  }

  void NoteCopied(uint64_t size) { copied_size_ += size; }
  void NoteFreed(uint64_t size) { freed_size_ += size + 1; }  // An empty file counts too.
  // `size` bytes have been written to `file`.
  void NoteWrite(const Inode& file, uint64_t size) {
    written_ += size;
    absl::erase_if(growing_, [&](const auto& one) { return one.second.quiet_at < written_; });
    if (file.entry.attributes.size < kLargeFile) return;
    growing_[file.node] = {file.entry.attributes.size, written_ + kQuietAfter};
  }

  // Of the stored content that has to be stored again, because its file has changed.
  [[nodiscard]] uint64_t copied_size() const { return copied_size_; }
  // Of what has been removed or cut off.
  [[nodiscard]] uint64_t freed_size() const { return freed_size_; }
  // Of the large files that are still being written to, which the next fold would copy once more.
  [[nodiscard]] uint64_t growing_size() const {
    uint64_t size = 0;
    for (const auto& file : growing_) size += file.second.size;
    return size;
  }

 private:
  static constexpr uint64_t kLargeFile = 4 * kMiB;
  // A file counts as finished once this much has been written to others.
  static constexpr uint64_t kQuietAfter = 16 * kMiB;

  struct Growing {
    uint64_t size;
    uint64_t quiet_at;
  };

  uint64_t copied_size_ = 0;
  uint64_t freed_size_ = 0;
  uint64_t written_ = 0;
  absl::flat_hash_map<NodeId, Growing> growing_;
};

}  // namespace seqfs
