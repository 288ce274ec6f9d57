#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "container/base/observer.h"
#include "container/base/pipeline.h"
#include "container/commit/part_writer.h"
#include "container/commit/stage.h"
#include "container/tree/inode.h"

namespace seqfs {

// A name that needs a record.
struct PendingRecord {
  std::string row;  // Its key in the catalog.
  std::string key;  // The record's, serialized.
  std::optional<uint64_t> replaces{};
  Entry entry{};
  uint64_t inode = 0;  // From 1: whose content to store. With 0 it is that of the entry's record.
  std::optional<std::string> content{};  // In place of both, for an item that is never packed.

  [[nodiscard]] bool IsStored() const { return inode == 0 && !content; }

  static void Fields(auto& self, auto& archive) {
    archive(self.row, self.key, self.replaces, self.entry, self.inode);
  }
};

// What to sort items by, so that equal keys and unsorted files keep their order.
enum class RecordOrder { kKeyThenPlace, kPlaceThenKey };
std::string SortKeyOf(const PendingRecord& item, const Writable& key_class, RecordOrder order);

// Stores items in staged parts, in the order given, and gives them their rows. Content is read,
// verified and compressed on all cores; stored units are copied as they are where that is possible.
class RecordPump {
 public:
  struct Target {
    Header model;
    std::function<std::unique_ptr<PartWriter>()> open_part;
    uint64_t part_size = UINT64_MAX;
  };

  RecordPump(const Snapshot& source, const std::vector<const Inode*>& inodes, Stage& stage,
             Target target, Progress& progress);

  void Add(PendingRecord item);
  // Returns the parts; none if there were no items, unless `even_empty`.
  std::vector<PartInfo> Finish(bool even_empty = false);
  // Whether an appended tail holds the marker of its part, and so must not be used.
  [[nodiscard]] bool stored_own_marker() const { return stored_own_marker_; }

 private:
  struct Batch {
    std::vector<PendingRecord> items;
    std::vector<std::string> checksums;
    std::unique_ptr<UnitEncoder> encoded;
  };

  void ReadContent(const PendingRecord& item, uint64_t offset, std::span<char> out) const;
  [[nodiscard]] size_t CopyableCount(std::span<const PendingRecord> items) const;
  [[nodiscard]] Span StoredSpan(const Record& record) const;
  [[nodiscard]] Batch Encode(std::vector<PendingRecord> items) const;
  void Submit();
  void Store(Batch batch);
  void StoreLarge(PendingRecord item);
  PartWriter& CurrentPart();
  void ClosePart();
  void AddRow(PendingRecord& item, std::string checksums, Span unit, uint32_t index);

  const Snapshot& source_;
  const std::vector<const Inode*>& inodes_;
  Stage& stage_;
  Target target_;
  const Format format_;
  Progress& progress_;
  std::unique_ptr<PartWriter> part_;
  std::vector<PartInfo> parts_;
  bool stored_own_marker_ = false;
  std::vector<PendingRecord> waiting_;
  uint64_t waiting_size_ = 0;
  Pipeline<Batch> pipeline_{[this](Batch batch) { Store(std::move(batch)); }};
};

// For Progress.
inline uint64_t WorkOf(const PendingRecord& item) { return item.entry.attributes.size + 256; }

}  // namespace seqfs
