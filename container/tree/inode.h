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

// The state of a file that the journal has changed, or is about to.
class Inode {
 public:
  using Children = absl::btree_map<std::string, Inode*, std::less<>>;

  // `part` holds the entry's record, if it has one.
  Inode(NodeId id, Entry from, std::shared_ptr<const Part> part);

  // Whether the content is still that of the entry's record.
  [[nodiscard]] bool HasStoredContent() const {
    return entry.record && !is_suspect && extents_.empty() && visible_size_ == record_size_ &&
           entry.attributes.size == record_size_;
  }
  [[nodiscard]] bool IsOrphan() const { return entry.attributes.links == 0; }

  // The range lies within the file.
  void Read(uint64_t offset, std::span<char> out) const;
  // The last `size` bytes of the journal record become the content at `offset`.
  void Write(uint64_t offset, uint64_t size, const JournalData& data);
  void Resize(uint64_t size);
  // Keeps the content readable after a commit has replaced its part.
  void PinContent() const;

  const NodeId node;
  Entry entry;
  const uint32_t stored_links;
  Serial serial = 0;
  uint64_t last_change = 0;
  bool is_suspect = false;  // A damaged journal record may have changed it.

  // A directory's stored children are under `origin` in the catalog, if it has any. `children`
  // overrides them; null marks a name as removed.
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
  void ReadStored(uint64_t offset, std::span<char> out) const;

  std::shared_ptr<const Part> part_;
  uint64_t record_size_;
  uint64_t visible_size_;                      // Of the record: what no truncation has cut off.
  absl::btree_map<uint64_t, Extent> extents_;  // By offset; they do not overlap.
};

}  // namespace seqfs
