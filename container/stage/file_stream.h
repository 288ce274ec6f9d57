#pragma once

#include "container/stage/record_pump.h"

namespace seqfs {

// Stores small new files in staged parts as they come, with no journal and no inode in between.
// Parts are sorted, so it takes them only in the order of their keys.
class FileStream {
 public:
  explicit FileStream(std::shared_ptr<const Snapshot> base);

  // The key for a file that can come next.
  [[nodiscard]] std::optional<std::string> NextKey(std::string_view path) const;
  void Add(std::string_view path, std::string key, const Attributes& attributes,
           std::string content);
  // The base with the files added.
  std::shared_ptr<Snapshot> Finish();

 private:
  const std::shared_ptr<const Snapshot> base_;
  Stage stage_;
  Progress progress_{"storing", kUnknownTotal, base_->files().task};
  std::string last_sort_key_;
  RecordPump pump_;
};

}  // namespace seqfs
