#pragma once

// The records of a container in stored order, without names or a catalog.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "container/base/error.h"
#include "container/options.h"

namespace seqfs {

// How a record is written as a line.
enum class RecordStyle : uint8_t {
  kPairs,   // The key, a tab and the value, as `hadoop fs -text` prints them.
  kValues,  // Only the value's content.
  kJson,    // An object with the members "key" and "value". It loses no byte.
};

struct ReadOptions {
  std::optional<uint64_t> limit{};  // Of records.
  // Goes on as parts grow and appear, until the limit is reached or the task is cancelled.
  bool follows = false;
  // Told of each piece of damage that is skipped. Without it, the message goes to Log.
  FailureHandler on_damage{};
  TaskOptions task{};  // Only its cancellation is used.
};

struct ReadResult {
  uint64_t records = 0;
  bool has_damage = false;  // Records may be missing.
  bool has_uncommitted_changes =
      false;  // Hadoop does not see the newest state, and that has been logged.
};

// Its views last for the call that gets it. The key and the value are serialized.
struct StoredRecord {
  std::string_view key_class;
  std::string_view value_class;
  std::string_view key;
  std::string_view value;
};

// Visits the committed records on the calling thread, with the parts in name order. `container` is
// a path or a URL. Decoding runs on all cores, and nothing is written anywhere.
ReadResult ReadRecords(const std::string& container, const ReadOptions& options,
                       const std::function<void(const StoredRecord&)>& visit);

// A type is a class that seqfs can decode, with or without its package. The two array classes are
// followed by their element's type, as in "ArrayWritable:Text".
struct PrintOptions {
  RecordStyle style = RecordStyle::kPairs;
  bool escapes = false;  // Control characters and invalid UTF-8, as for a terminal.
  // Other JSON lines have come before, so the first names its classes even if they are Text.
  bool continues_json = false;
  // The types to decode keys and values as, if not their own classes.
  std::string key_type{};
  std::string value_type{};
  std::map<std::string, std::string> types{};  // By class name, wherever that class occurs.
};

// As ReadRecords, but `write` gets the records as text, any number of whole lines at a time.
ReadResult PrintRecords(const std::string& container, const ReadOptions& options,
                        const PrintOptions& printing,
                        const std::function<void(std::string_view lines)>& write);

// Throws Error(EINVAL) unless `type` is as PrintOptions takes it.
void CheckType(std::string_view type);
// The whole name of a class that is given with or without its package. Throws Error(EINVAL) for one
// without a package that is not Hadoop's.
std::string FullClassName(std::string_view name);

struct LoadRecordsOptions {
  RecordStyle style = RecordStyle::kPairs;
  // As FullClassName takes them. By default they are the container's own, or for a new one those
  // that JSON's first line names, or Text.
  std::string key_class{};
  std::string value_class{};
  CreateOptions
      create{};  // These apply only to a new container. Compression is by block by default.
  TaskOptions task{};
};

// Adds a record for each line of `source`, which is a file or "-" for standard input, to a local
// container that is made if it is missing. Returns their number. They keep their order, except that
// MapFiles are sorted. If it throws, as for a line that does not fit, nothing has been stored.
uint64_t LoadRecords(const std::string& container, const std::string& source,
                     const LoadRecordsOptions& options = {});

}  // namespace seqfs
