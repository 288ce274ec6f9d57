#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>

#include "container/records.h"
#include "container/records/record_type.h"

namespace seqfs {

// Whole class names. An empty one is left open.
struct ClassNames {
  std::string key;
  std::string value;
};

// The classes that a JSON line names. A line that is not valid names none.
ClassNames ClassesNamedBy(std::string_view json_line);

// Turns lines into serialized records. Thread-safe.
class LineParser {
 public:
  using RecordSink = absl::FunctionRef<void(std::string_view key, std::string_view value)>;

  struct Outcome {
    uint64_t records = 0;
    std::optional<std::string> misfit;  // What is wrong with the line after those.
  };

  // A class that the user has `asked` for stands, whatever a JSON line names.
  LineParser(RecordStyle style, const ClassNames& classes, ClassNames asked);

  // Stops at the first line that does not fit.
  [[nodiscard]] Outcome Parse(std::string_view lines, RecordSink add) const;

 private:
  void ParsePair(std::string_view line, std::string& key, std::string& value) const;
  void ParseJson(std::string_view line, std::string& key, std::string& value) const;

  RecordStyle style_;
  RecordType key_type_;
  RecordType value_type_;
  ClassNames asked_;
};

}  // namespace seqfs
