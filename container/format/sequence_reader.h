#pragma once

#include <string>
#include <vector>

#include "container/format/unit_walker.h"

namespace seqfs {

struct ScannedRecord {
  Span unit;
  uint32_t index = 0;  // Within the unit.
  uint32_t key_size = 0;
  uint64_t key_offset = 0;
  uint64_t content_size = 0;  // A guess if the value is damaged; reading it then fails.
};

// The keys in a range of a SequenceFile, and where their values are.
struct ScannedRange : WalkedRange {
  std::vector<ScannedRecord> records;
  std::string keys;

  [[nodiscard]] std::string_view Key(const ScannedRecord& record) const {
    return std::string_view(keys).substr(record.key_offset, record.key_size);
  }
};

// As WalkUnits. It ends sooner, between two units, rather than take much memory.
ScannedRange ScanRange(const Format& format, const File& file, Span range,
                       uint64_t stop = UINT64_MAX);

// The file content for a value: see docs/names.md. `scratch` may hold the result.
std::string_view ContentOf(const Writable& value_class, std::string_view value,
                           std::string& scratch);

}  // namespace seqfs
