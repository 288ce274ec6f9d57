#pragma once

#include <functional>
#include <optional>

#include "container/format/map_index.h"
#include "container/format/sequence_writer.h"
#include "container/load/line_parser.h"
#include "container/load/line_reader.h"

namespace seqfs {

// Where the records of a load go.
struct LoadTarget {
  std::shared_ptr<Storage> storage;
  Header model;
  bool has_map_files = false;
  uint64_t part_size = UINT64_MAX;
  Ownership file_owner{};
  Ownership directory_owner{};
  std::function<std::string(size_t number)> path_of_part{};
  // Unless it is 0, the only file is a tail for a part with just that header and this length.
  uint64_t base = 0;
  bool needs_a_part = false;  // Even without records.
};

// Writes a load's records to new files, on all cores. They are as Hadoop would write them: no
// catalog describes them. Whatever is still at their paths is removed when this is destroyed.
class LoadedParts {
 public:
  struct Written {
    std::string path;
    Header header;
    uint64_t length = 0;
  };

  // The files are whole and synced when it returns.
  void Write(LoadTarget target, LineReader& lines, const LineParser& parser,
             const TaskOptions& task);

  LoadedParts() = default;
  LoadedParts(const LoadedParts&) = delete;
  LoadedParts& operator=(const LoadedParts&) = delete;
  ~LoadedParts();

  [[nodiscard]] const std::vector<Written>& parts() const { return parts_; }
  [[nodiscard]] uint64_t records() const { return records_; }
  // From now on something else answers for the files.
  void Release() { is_released_ = true; }

 private:
  // Some lines, and what has been made of them.
  struct Batch {
    LineParser::Outcome outcome{};
    std::unique_ptr<UnitEncoder> encoded{};
    std::string records{};  // For MapFiles: each key and each value after its length.
  };

  void ParseAll(LineReader& lines, absl::FunctionRef<Batch(std::string_view)> parse,
                absl::FunctionRef<void(const Batch&)> consume, const TaskOptions& task);
  void WriteInOrder(LineReader& lines, const LineParser& parser, const TaskOptions& task);
  void WriteSorted(LineReader& lines, const LineParser& parser, const TaskOptions& task);
  void Store(const Batch& batch);
  void OpenPart();
  void ClosePart();

  LoadTarget target_;
  std::optional<Format> format_;
  std::vector<Written> parts_;
  std::optional<SequenceWriter> data_;
  IndexSampler index_;
  uint64_t records_ = 0;
  bool is_released_ = false;
};

}  // namespace seqfs
