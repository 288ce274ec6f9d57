#pragma once

// The `index` file of a MapFile.

#include <memory>
#include <string>
#include <vector>

#include "container/format/header.h"

namespace seqfs {

constexpr std::string_view kMapDataName = "data";
constexpr std::string_view kMapIndexName = "index";

// The unit at `offset`, or after the sync entry there, holds `key`; not always as its first.
struct IndexEntry {
  std::string key;  // Serialized.
  uint64_t offset = 0;
};

// Throws unless the whole file is a sound index for keys of `key_class`.
std::vector<IndexEntry> ReadMapIndex(const File& file, const std::string& key_class);

// Writes and syncs an index in the form that Hadoop gives it.
void WriteMapIndex(std::shared_ptr<WritableFile> file, const std::string& key_class,
                   const std::vector<IndexEntry>& entries);

// Chooses the records to index, as they are written in order.
class IndexSampler {
 public:
  explicit IndexSampler(std::vector<IndexEntry> existing = {}) : entries_(std::move(existing)) {}

  void Add(std::string_view key, uint64_t unit_offset);
  [[nodiscard]] const std::vector<IndexEntry>& entries() const { return entries_; }

 private:
  std::vector<IndexEntry> entries_;
  uint64_t records_since_entry_ = 0;
  std::string previous_key_;
  uint64_t previous_offset_ = 0;
};

}  // namespace seqfs
