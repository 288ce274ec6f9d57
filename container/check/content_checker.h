#pragma once

#include "container/base/observer.h"
#include "container/base/pipeline.h"
#include "container/check/inspection.h"

namespace seqfs {

// Runs `read` over a file's content. Returns the damage that it met, if any.
std::optional<std::string> FindDamage(uint64_t size,
                                      absl::FunctionRef<void(uint64_t, std::span<char>)> read);

// Reads stored files on all cores, in the order of their records. It follows the scan of the parts,
// so that their bytes come from the disk or the network only once.
class ContentChecker {
 public:
  static std::string PlaceOf(uint64_t part, uint64_t offset);

  // The rows of `files` have a place as their key, and a path and an Entry as their value.
  ContentChecker(const Snapshot& snapshot, std::unique_ptr<Cursor> files, uint64_t total_size,
                 Inspection& result);

  void CheckBefore(uint64_t part, uint64_t offset);
  void Finish();

 private:
  using Stored = std::pair<std::string, Entry>;
  using Findings = std::vector<std::pair<Stored, std::string>>;

  void Submit();

  const Snapshot& snapshot_;
  std::unique_ptr<Cursor> files_;
  bool has_more_;
  Progress progress_;
  std::vector<Stored> batch_;
  uint64_t batch_size_ = 0;
  Pipeline<Findings> pipeline_;
};

}  // namespace seqfs
