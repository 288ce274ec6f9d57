#pragma once

#include <string>
#include <vector>

#include "container/stage/record_pump.h"

namespace seqfs {

// Copies all of one snapshot to new containers: one for each folder that holds parts, since a job
// reads each such folder by itself, and a record's path starts from there.
class Copier {
 public:
  Copier(const Snapshot& source, RecordOrder order);

  // Relative to the source, and parents first. A source without subfolders has only the empty one.
  [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }
  // Whether anything belongs to that folder itself.
  [[nodiscard]] bool HasContent(size_t folder) const { return shares_[folder].has_content; }
  // Makes the container for a folder. They have to be taken in order.
  void CopyTo(size_t folder, const std::string& path, const CreateOptions& options);

 private:
  struct Share {
    bool has_content = false;
    uint64_t work = 0;
  };

  [[nodiscard]] size_t NumberOf(std::string_view folder) const;
  [[nodiscard]] size_t NearestFolder(std::string_view path) const;
  void Route(const std::string& path, Entry entry);
  void AddRow(size_t folder, std::string_view path, const Entry& entry);
  std::shared_ptr<Snapshot> StageShare(size_t folder, const Snapshot& empty);

  const Snapshot& source_;
  const RecordOrder order_;
  std::vector<std::string> folders_;
  std::vector<Share> shares_;
  absl::flat_hash_map<uint64_t, uint64_t> records_before_;  // By part.
  Sorter routed_;  // By folder; in each, the rows without records and then the items in order.
  std::unique_ptr<Cursor> rows_;
  bool has_row_ = false;
};

}  // namespace seqfs
