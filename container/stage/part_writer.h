#pragma once

#include <memory>
#include <optional>

#include "container/format/map_index.h"
#include "container/format/sequence_writer.h"
#include "container/parts/layout.h"

namespace seqfs {

// Writes one staged part, with its index if it is a MapFile, and keeps its description true.
class PartWriter {
 public:
  // A new part. `info` gives its id and kind.
  PartWriter(const Layout& layout, PartInfo info, const Header& header, const Ownership& owner);
  // The tail of the published part `info`, and a whole new index.
  PartWriter(const Layout& layout, PartInfo info, std::vector<IndexEntry> index,
             const Ownership& owner);

  [[nodiscard]] uint64_t id() const { return info_.id; }
  SequenceWriter& data() { return *data_; }

  // Counts a record that was written to `unit`. Returns its number.
  uint64_t NoteRecord(std::string_view key, Span unit, uint64_t weight);
  // Syncs all files.
  PartInfo Finish();

 private:
  std::shared_ptr<WritableFile> CreateData();

  const Layout& layout_;
  PartInfo info_;
  Ownership owner_;
  std::optional<SequenceWriter> data_;
  IndexSampler index_;
  std::string last_sort_key_;
};

}  // namespace seqfs
