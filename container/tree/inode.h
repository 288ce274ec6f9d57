#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <optional>
#include <string>

#include "container/catalog/entry.h"
#include "container/journal/change.h"
#include "container/journal/journal_file.h"
#include "container/node.h"
#include "container/parts/part.h"

namespace seqfs {

class FrozenTree;

// The state of a file that the journal has changed, or is about to. What it has kept of its earlier
// content is found by path in the frozen tree below it, since a fold or a commit may move the
// record.
class Inode {
 public:
  using Children = absl::btree_map<std::string, Inode*, std::less<>>;

  // `from_path` is empty for a new file.
  Inode(NodeId id, Entry from, std::optional<std::string> from_path);

  // Whether the content is still that of the file at `origin`.
  [[nodiscard]] bool HasStoredContent() const {
    return origin && !is_suspect && extents_.empty() && visible_size_ == stored_size_ &&
           entry.attributes.size == stored_size_;
  }
  [[nodiscard]] bool IsOrphan() const { return entry.attributes.links == 0; }

  // The range lies within the file.
  void Read(const FrozenTree& below, uint64_t offset, std::span<char> out) const;
  // The last `size` bytes of the journal record become the content at `offset`.
  void Write(uint64_t offset, uint64_t size, const JournalData& data);
  void Resize(uint64_t size);
  // For a file without a name, which no later frozen tree will have: makes it independent of
  // `below`, and keeps its part readable after a commit has replaced that.
  void PinContent(const FrozenTree& below);

  const NodeId node;
  Entry entry;  // Its record is where the content was once, and is good only as a hint.
  const uint32_t stored_links;
  Serial serial = 0;
  uint64_t last_change = 0;
  bool is_suspect = false;  // A damaged journal record may have changed it.

  // The file's path in the frozen tree below, if it is there. A directory has the children that it
  // has there, as far as `children` does not override them; null marks a name as removed.
  std::optional<std::string> origin;
  Children children;

 private:
  struct Extent {
    uint64_t size;
    uint64_t from_end;  // Where it starts, counted back from the end of its record.
    JournalData data;
  };

  // Makes `offset` a boundary between extents.
  void SplitAt(uint64_t offset);
  void Overwrite(uint64_t offset, const Extent& extent);
  void ReadStored(const FrozenTree& below, uint64_t offset, std::span<char> out) const;
  // Becomes a change to what `lower` is a change to. `lower` is the file at `origin`.
  void Absorb(const Inode& lower);

  std::shared_ptr<const Part> pinned_part_;    // If it is set, it holds the entry's record.
  uint64_t stored_size_;                       // Of the file at `origin`.
  uint64_t visible_size_;                      // How much of that no truncation has cut off.
  absl::btree_map<uint64_t, Extent> extents_;  // By offset; they do not overlap.
};

}  // namespace seqfs
