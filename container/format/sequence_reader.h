#pragma once

#include <optional>
#include <string>
#include <vector>

#include "container/format/unit.h"

namespace seqfs {

// Bytes from which no record could be read.
struct Gap {
  // The cause when files were joined, as by `cat`. Manifests store it, so it never changes.
  static constexpr std::string_view kSecondHeader = "the header of another SequenceFile is there";

  Span span;
  std::string cause;

  [[nodiscard]] bool StartsAnotherFile() const { return cause == kSecondHeader; }

  static void Fields(auto& self, auto& archive) { archive(self.span, self.cause); }
};

struct ScannedRecord {
  Span unit;
  uint32_t index = 0;  // Within the unit.
  uint32_t key_size = 0;
  uint64_t key_offset = 0;
  uint64_t content_size = 0;  // A guess if the value is damaged; reading it then fails.
};

// The keys in a range of a SequenceFile, and where their values are.
struct ScannedRange {
  Span span;
  std::vector<ScannedRecord> records;
  std::string keys;
  std::vector<Gap> gaps;
  bool has_doubled_sync = false;  // At which Hadoop stops reading.

  [[nodiscard]] std::string_view Key(const ScannedRecord& record) const {
    return std::string_view(keys).substr(record.key_offset, record.key_size);
  }
};

// Reads `range`, which starts at a record or a sync entry, up to the first sync entry at or after
// `stop`. It ends sooner, between two units, rather than take much memory. After damage it resumes
// at the next sync entry.
ScannedRange ScanRange(const Format& format, const File& file, Span range,
                       uint64_t stop = UINT64_MAX);

// The first sync entry that starts in [from, limit). It may lie inside a value.
std::optional<uint64_t> FindSyncEntry(const Format& format, const File& file, uint64_t from,
                                      uint64_t limit, uint64_t file_size);

// The file content for a value: see docs/names.md. `scratch` may hold the result.
std::string_view ContentOf(const Writable& value_class, std::string_view value,
                           std::string& scratch);

}  // namespace seqfs
