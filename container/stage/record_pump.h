#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "container/base/observer.h"
#include "container/base/pipeline.h"
#include "container/stage/part_writer.h"
#include "container/stage/stage.h"

namespace seqfs {

// A name that needs a record in a new part.
struct PendingRecord {
  // Fills `out` from `offset` of the content. It is called from any thread.
  using ContentReader = std::function<void(uint64_t offset, std::span<char> out)>;

  std::string row;                     // Its key in the catalog.
  std::string key;                     // The record's, serialized.
  std::optional<uint64_t> replaces{};  // As in Record.
  Entry entry{};
  // Empty if the content is that of the entry's present record. Packing leaves this member out.
  ContentReader new_content{};

  [[nodiscard]] bool IsStored() const { return !new_content; }

  static void Fields(auto& self, auto& archive) {
    archive(self.row, self.key, self.replaces, self.entry);
  }
};

// What to sort pending records by, so that equal keys and unsorted files keep their order.
enum class RecordOrder { kKeyThenPlace, kPlaceThenKey };
std::string SortKeyOf(const PendingRecord& item, const Writable& key_class, RecordOrder order);

// Stores pending records in staged parts, in the order given, and gives them their rows. Content is
// read, verified and compressed on all cores; stored units are copied as they are where that is
// possible.
class RecordPump {
 public:
  struct Target {
    Header model;
    std::function<std::unique_ptr<PartWriter>()> open_part;
    uint64_t part_size = UINT64_MAX;
  };

  RecordPump(const Snapshot& source, Stage& stage, Target target, Progress& progress);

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

// The target for new staged parts of seqfs's own.
RecordPump::Target NewParts(Stage& stage);

}  // namespace seqfs
